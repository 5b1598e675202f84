# One task through the R package: Rscript from_r.R TASK, in a folder with first.csv and second.csv.
library(survival)
library(tauforest)

first <- read.csv("first.csv", na.strings = "")
if (commandArgs(TRUE) == "analyze") {
  analyze(
    first, out = "from-r", treatment = "treated", family = "cox", time = "time", event = "event",
    better = "higher", cores = 1
  )
} else {
  fit <- tauforest(Surv(time, event) ~ ., data = first, treatment = treated)
  predict(fit, read.csv("second.csv", na.strings = ""))
}
