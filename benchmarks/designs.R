# Usage: designs.R TABLE OUT DESIGN ROWS. Fits grf at its defaults to the first ROWS rows, with w as
# "arms" or as a "dose". Writes the CPU seconds, and the effects of the other rows.
library(grf)
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[1])
x <- as.matrix(table[setdiff(names(table), c("y", "w"))])
rows <- seq_len(as.integer(arguments[4]))
used <- system.time({
  forest <- if (arguments[3] == "arms") {
    multi_arm_causal_forest(x[rows, ], table$y[rows], factor(table$w[rows]), num.threads = 1, seed = 1)
  } else {
    causal_forest(x[rows, ], table$y[rows], table$w[rows], num.threads = 1, seed = 1)
  }
  tau <- drop(predict(forest, x[-rows, ], num.threads = 1)$predictions)
})
write.csv(cbind(used[["user.self"]] + used[["sys.self"]], tau), arguments[2], row.names = FALSE)
