# Usage: rivals.R TABLE OUT RIVAL. Fits a rival at its defaults to the columns y, w and the rest.
# Writes each training row's effect with its 95% limits, and the CPU seconds.
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[1])
x <- as.matrix(table[setdiff(names(table), c("y", "w"))])
set.seed(1)

grf <- function() {
  forest <- grf::causal_forest(x, table$y, table$w, num.threads = 1, seed = 1)
  found <- predict(forest, estimate.variance = TRUE, num.threads = 1)
  found$predictions + outer(sqrt(found$variance.estimates), qnorm(c(0.5, 0.025, 0.975)))
}

# BART on the outcome, with the treatment and a BART propensity as covariates.
dbarts <- function() {
  chance <- dbarts::bart(x, table$w, nskip = 100, ndpost = 200, verbose = FALSE)$yhat.train
  known <- cbind(x, chance = colMeans(pnorm(chance)))
  fit <- dbarts::bart(
    cbind(known, w = table$w), table$y, cbind(known, w = 1 - table$w),
    nskip = 500, ndpost = 1000, verbose = FALSE
  )
  draws <- t(fit$yhat.train - fit$yhat.test) * (2 * table$w - 1)
  cbind(rowMeans(draws), t(apply(draws, 1, quantile, c(0.025, 0.975))))
}

invisible(loadNamespace(arguments[3]))
used <- system.time(found <- get(arguments[3])())
write.csv(cbind(found, used[["user.self"]] + used[["sys.self"]]), arguments[2], row.names = FALSE)
