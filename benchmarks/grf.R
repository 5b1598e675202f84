# Usage: grf.R TRAIN TEST OUT TREES. With TREES = default, grf's own defaults and variances.
# Writes the CPU seconds of fit and prediction, then the predictions.
library(grf)
arguments <- commandArgs(TRUE)
train <- read.csv(arguments[1])
test <- as.matrix(read.csv(arguments[2]))
x <- as.matrix(train[colnames(test)])
default <- arguments[4] == "default"
used <- system.time({
  forest <- if (default) {
    causal_forest(x, train$y, train$w, num.threads = 1, seed = 1)
  } else {
    causal_forest(x, train$y, train$w,
      Y.hat = train$m, W.hat = 0.5, num.trees = as.integer(arguments[4]), honesty = FALSE,
      sample.fraction = 0.5, mtry = ncol(x), min.node.size = 7, ci.group.size = 1,
      compute.oob.predictions = FALSE, num.threads = 1, seed = 1
    )
  }
  tau <- predict(forest, test, estimate.variance = default, num.threads = 1)$predictions
})
writeLines(format(c(used[["user.self"]] + used[["sys.self"]], tau), digits = 10), arguments[3])
