# Missing values, formulas, new rows, bad input and saved objects.

test_that("a missing outcome is allowed for, and a missing treatment leaves its row out", {
  gaps <- transform(cohort, score = replace(score, 1:40, NA), drug = replace(drug, 3:4, NA))
  expect_as_in_python(tidy(small(score, cohort$drug, data = gaps)), "gaps")
  expect_warning(
    tauforest(score ~ age, gaps, cohort$drug, n_estimators = 50), "missing in 40 of 500",
    class = "tauforest_data_warning"
  )
  expect_warning(tauforest(cured ~ age, gaps, drug, n_estimators = 50), "2 of 500 rows are left")
  fit <- small(cured, drug, data = gaps)
  without <- small(cured, drug, data = cohort[-(3:4), ])
  expect_equal(predict(fit)[-(3:4), ], predict(without))
  expect_equal(which(is.na(predict(fit, type = "difference")$estimate)), 3:4)
  high <- cohort$mg > 5
  expect_equal(absolute_effects(fit, by = high), absolute_effects(without, by = high[-(3:4)]))
  refuses(absolute_effects(fit, by = 1:498), "each of the data's 500 rows")
  expect_equal(tidy(small(cured, addNA(factor(drug)), data = gaps))$estimate, tidy(fit)$estimate)
  blank <- transform(cohort, drug = factor(replace(drug, 3:4, "")))
  blank$sex[is.na(blank$sex)] <- ""
  expect_equal(predict(small(cured, drug, data = blank)), predict(fit))
  expect_equal(length(small(Surv(replace(days, 1:5, NA), died), drug)$rows), 500)
})

test_that("a dot stands for the columns that have no other role", {
  columns <- cohort[c("visits", "age", "drug", "years", "weight", "stage")]
  covariates <- function(...) quietly(tauforest(..., data = columns, n_estimators = 50))$covariates
  expect_equal(
    covariates(visits ~ ., factor(drug), "poisson", exposure = years * 365, weights = weight),
    c("age", "stage")
  )
  expect_equal(covariates(visits ~ . - years - weight, "drug", weights = age^2), c("age", "stage"))
  expect_equal(covariates(visits ~ drug * age, drug), "age")
})

test_that("new rows go through the formula", {
  names(cohort)[1] <- "age (years)"
  limit <- 5
  fit <- quietly(tauforest(
    score ~ scale(`age (years)`) + `age (years)` + I(mg > limit) + stage + sex, cohort, drug,
    n_estimators = 50
  ))
  all <- predict(fit, cohort)
  expect_equal(predict(fit, cohort[7, ]), all[7, ])
  recoded <- cohort
  recoded$stage <- factor(as.character(cohort$stage))
  recoded$sex <- factor(cohort$sex, c("weiblich", "other", "m\u00e4nnlich"))
  expect_equal(predict(fit, rev(recoded)), all)
  unknown <- cohort[which(is.na(cohort$sex))[1], ]
  expect_equal(predict(fit, replace(unknown, "sex", NA)), predict(fit, unknown))
  mg <- cohort$mg
  refuses(predict(fit, cohort[names(cohort) != "mg"]), "lacks the columns 'I\\(mg > limit\\)'")
  refuses(predict(fit, replace(cohort, "stage", "IV")), "unseen level 'IV'")
  refuses(predict(fit, cohort, horizon = 3), "horizon goes with")
})

test_that("dates are left out, and the library's guards can be overruled", {
  cohort$seen <- as.Date("2020-01-01") + cohort$visits * 7
  expect_warning(tauforest(score ~ age + seen, cohort, drug, n_estimators = 50), "'seen'.*dates")
  cohort$age[1:10] <- 999
  refuses(small(score, drug, data = cohort), "999.*In R: .*the argument as_is")
  expect_s3_class(small(score, drug, as_is = "age", data = cohort), "tauforest")
  fit <- small(score, drug)
  in_days <- transform(cohort[-(1:10), ], age = age * 365)
  refuses(predict(fit, in_days), "'age' has values")
  expect_equal(nrow(predict(fit, in_days, as_is = c("age", "sex"))), 490)
})

test_that("what could be misread is refused", {
  fit <- function(formula, ...) tauforest(formula, cohort, ...)
  refuses(fit(score ~ age), "name the treatment")
  refuses(fit(score ~ age, "drugs"), "no column 'drugs'")
  refuses(fit(score ~ age, 0:1), "2 values, but data has 500")
  refuses(fit(score ~ age, drug, weights = cohort$wt), "is NULL")
  refuses(fit(score ~ age, ifelse(drug, "Drug", "Placebo")), "control")
  refuses(fit(score ~ age, drug + 1), "control")
  refuses(fit(score ~ drug | age, drug), "outcome ~ covariates")
  refuses(fit(score ~ cohort$age, drug), "name the column alone")
  refuses(fit(score ~ 1, drug), "no covariates")
  refuses(fit(score ~ age, drug, subset = age > 200), "no rows")
  refuses(fit(score ~ age, drug, num.trees = 10), "no argument num.trees.*n_estimators")
  refuses(fit(score ~ age, drug, n_estimators = 2.5), "integer")
  refuses(fit(score ~ age, drug, n_estimators = NA), "n_estimators cannot be NA")
  refuses(fit(score ~ cbind(age, mg), drug), "2 columns")
  refuses(fit(score ~ as.difftime(age, units = "weeks"), drug), "in weeks")
  refuses(fit(cbind(cured, 1 - cured) ~ age, drug), "2 columns")
  refuses(fit(factor(grade) ~ age, drug), "3 levels")
  refuses(fit(factor(grade) ~ age, drug, "ordinal"), "ordered")
  refuses(fit(visits ~ age + offset(log(years)), drug), "exposure")
  refuses(fit(Surv(days, died) ~ age + cluster(clinic), drug), "argument cluster")
  refuses(fit(Surv(days, died) ~ age + survival::strata(sex), drug), "as a covariate")
  refuses(fit(Surv(days, died * (1 + cured)) ~ age, drug), "competing events")
  refuses(fit(Surv(days, factor(status)) ~ age, drug), "one of 'death', 'relapse'")
  refuses(fit(Surv(days, relevel(factor(status), "death")) ~ age, drug), "first level")
  refuses(fit(Surv(days, died) ~ age, drug, cause = 1), "cause needs")
  refuses(analyze(cohort, tempfile(), treatment = "drug", family = "cox"), "--time.*In R")
  refuses(absolute_effects(lm(score ~ age, cohort)), "must come from tauforest")
})

test_that("Python's other conditions have classes too", {
  fit <- small(score, drug)
  expect_error(dose_response(fit), "dose", class = "tauforest_not_estimable")
  refuses(ask(fit, "importance"), "no method or attribute")
  expect_warning(small(cured * drug, drug), "penalised", class = "tauforest_fit_warning")
})

test_that("saved objects answer the same in a new process", {
  cohort$gain <- cohort$score + 4 * cohort$drug * sign(cohort$age - 60)
  fit <- quietly(tauforest(gain ~ log(age) + sex, cohort, relevel(factor(arm), "Placebo")))
  rule <- treatment_rule(fit, "higher")
  expect_equal(predict(rule, data.frame(age = c(40, 80))) == "Placebo", c(TRUE, FALSE))
  expect_output(print(rule), "log\\(age\\)")
  answers <- quote(list(predict(rule, cohort), tidy(fit), predict(fit, cohort, arm = "Low")))
  saveRDS(list(fit = fit, rule = rule, cohort = cohort, answers = answers), "saved.rds")
  printed <- in_new_process(c(
    "library(tauforest)", "saved <- readRDS('saved.rds')",
    "saveRDS(eval(saved$answers, saved), 'new.rds')"
  ))
  expect_equal(printed, character())
  expect_identical(readRDS("new.rds"), eval(answers))
})

test_that("a Python without the library gets advice, and nothing is installed", {
  bare <- tempfile()
  system2(Sys.getenv("RETICULATE_PYTHON"), c("-m", "venv", "--without-pip", bare))
  printed <- in_new_process(
    "tryCatch(tauforest::tauforest(mpg ~ wt, mtcars, am), tauforest_setup_error = print)",
    c("PYTHONPATH=", paste0("RETICULATE_PYTHON=", bare, "/bin/python"))
  )
  expect_match(printed, "pip install /path/to/checkout", all = FALSE)
  expect_length(Sys.glob(file.path(bare, "lib/*/site-packages/*")), 0)
})

test_that("NA among measurements brings no warning of numpy's", {
  gaps <- transform(cohort, age = replace(age + 0.5, 1:100, NA))
  expect_no_warning(
    tauforest(Surv(days, died) ~ age, gaps, drug, n_estimators = 50), message = "invalid value"
  )
})
