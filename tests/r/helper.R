library(survival)
library(tauforest)

cohort <- read.csv("cohort.csv", na.strings = "", encoding = "UTF-8")
cohort$stage <- ordered(cohort$stage, c("low", "medium", "high"))
cohort$smoker <- cohort$smoker == 1

# The warnings of these classes are expected, and any other fails the test.
quietly <- function(code) suppressWarnings(code, classes = "tauforest_data_warning")

small <- function(outcome, ..., data = cohort) {
  formula <- eval(bquote(.(substitute(outcome)) ~ age + sex + stage + smoker))
  quietly(tauforest(formula, data, ..., n_estimators = 50))
}

# The numbers of a table are those that reference.py wrote, up to the rounding of a CSV file.
expect_as_in_python <- function(table, name) {
  expected <- Filter(is.numeric, read.csv(paste0("python-", name, ".csv")))
  tidied <- c(std.error = "se", conf.low = "lower", conf.high = "upper", p.value = "p_value")
  names(table) <- ifelse(names(table) %in% names(tidied), tidied[names(table)], names(table))
  expect_gt(length(expected), 0)
  expect_equal(as.list(table[names(expected)]), as.list(expected), tolerance = 1e-10)
}

refuses <- function(code, text) expect_error(code, text, class = "tauforest_input_error")

# What a new R process prints.
in_new_process <- function(code, env = character()) {
  script <- tempfile()
  writeLines(code, script)
  system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, stderr = TRUE, env = env)
}
