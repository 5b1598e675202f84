# Each of R's ways to write a study is read as the same study in Python.

test_that("the family follows from the outcome", {
  expect_as_in_python(tidy(small(score, drug)), "normal")
  expect_as_in_python(tidy(small(cured, drug)), "binomial")
  expect_as_in_python(tidy(small(cured == 1, drug == 1)), "binomial")
  expect_as_in_python(tidy(small(ordered(grade, c("poor", "fair", "good")), drug)), "ordinal")
  expect_as_in_python(tidy(small(visits, drug, poisson, exposure = years)), "poisson")
  expect_equal(small(cured, drug, binomial("probit"))$link, "probit")
  expect_equal(small(cured, drug, gaussian)$measure, "mean difference")
})

test_that("a factor's first level is the control, or no event", {
  arms <- factor(cohort$drug, -1:1, c("unused", "Placebo", "Drug"))
  fit <- small(factor(cured, 0:1, c("sick", "cured")), arms, data = cbind(cohort, arms))
  expect_as_in_python(tidy(fit), "binomial")
  expect_equal(tidy(fit)$contrast[1], "Drug vs Placebo")
  expect_match(tidy(fit)$outcome[1], "= cured$")
  expect_as_in_python(tidy(small(score, factor(drug, 1:0), control = 0)), "normal")
  expect_equal(tidy(small(score, drug + 1, control = 1))$contrast[1], "2 vs 1")
})

test_that("every kind of Surv is read", {
  expect_as_in_python(tidy(small(Surv(days, died), drug)), "cox")
  expect_as_in_python(tidy(small(Surv(days, died + 1), "drug")), "cox")
  expect_as_in_python(tidy(small(Surv(days, factor(died)), drug)), "cox")
  expect_as_in_python(tidy(small(Surv(entry, days, died), drug)), "entry")
  expect_as_in_python(tidy(small(Surv(lower, upper, type = "interval2"), drug)), "interval")
  expect_as_in_python(tidy(small(Surv(days, died, type = "left"), drug)), "left")
})

test_that("competing events come from a factor", {
  cohort$status <- factor(sub("censored", "well", cohort$status), c("well", "death", "relapse"))
  fit <- small(Surv(days, status), drug, cause = "relapse", data = cohort)
  expect_as_in_python(tidy(fit), "causes")
  other <- ask(fit, "of_cause", cause = "death")
  expect_output(print(other), "Event: death; competing: relapse")
  expect_equal(nrow(predict(other)), nrow(cohort))
  late <- small(Surv(entry, days, status), drug, cause = "death", data = cohort)
  expect_equal(late$causes, c("death", "relapse"))
})

test_that("one patient's intervals are joined", {
  cohort$person <- seq_len(nrow(cohort))
  split <- survSplit(Surv(days, died) ~ ., cohort, cut = c(50, 150))
  for (clusters in list(NULL, quote(clinic))) {
    ask_of <- function(fit) tidy(fit, 100)[1:2, c("estimate", "std.error")]
    whole <- eval(bquote(small(Surv(days, died), drug, cluster = .(clusters), data = cohort)))
    joined <- eval(bquote(
      small(Surv(tstart, days, died), drug, id = person, cluster = .(clusters), data = split)
    ))
    expect_equal(ask_of(joined)[1, ], ask_of(whole)[1, ])
    expect_equal(ask_of(joined), ask_of(whole), tolerance = 0.05)
  }
})

test_that("treatment may start during follow-up", {
  fit <- small(Surv(days, died), treatment_time = wait, trial = list(horizon = 90))
  expect_as_in_python(tidy(fit), "trial")
  expect_equal(absolute_effects(fit, by = cohort$stage), absolute_effects(fit, by = "stage"))
  each <- predict(fit)
  expect_true(all(each$decision_time <= pmin(cohort$days, cohort$wait, na.rm = TRUE)[each$row]))
  later <- predict(fit, cbind(cohort[c(1, 1), ], decision_time = c(0, 60)), "difference")
  expect_equal(later$control[1], predict(fit, cohort[1, ], "difference")$control)
  expect_false(later$control[1] == later$control[2])

  base <- cbind(person = seq_len(nrow(cohort)), cohort[c("age", "sex", "stage", "smoker")])
  rows <- tmerge(base, cbind(base[1], cohort), person, dead = event(days, died), on = tdc(wait))
  rows$on <- factor(rows$on, 0:1, c("waiting", "started"))
  emulate <- function(...) small(Surv(tstart, tstop, dead), on, id = person, ..., data = rows)
  refuses(emulate(), "In R: .*trial = list")
  emulated <- emulate(trial = list(horizon = 90))
  expect_equal(ask(emulated, "average_effect")$estimate, ask(fit, "average_effect")$estimate)
  expect_true("decision_time" %in% emulate(trial = list())$covariates)
})

test_that("several arms, a dose, weights and clusters", {
  arms <- small(score, arm, control = "Placebo")
  expect_as_in_python(tidy(arms), "arms")
  refuses(predict(arms), "several arms")
  expect_equal(
    predict(arms, arm = "High", versus = "Low")$estimate,
    drop(ask(arms, "oob_effect_") %*% c(1, -1))
  )
  dosed <- small(score, dose = mg)
  expect_as_in_python(tidy(dosed), "dose")
  expect_equal(dose_response(dosed, c(2, 5))[[2]], c(2, 5))
  expect_as_in_python(tidy(small(score, drug, weights = weight, cluster = clinic)), "survey")
})

test_that("a known chance of treatment is one number, a column, or one for each arm", {
  expect_equal(unique(ask(small(score, mg > 5, propensity = 0.5), "propensity_")), 0.5)
  chances <- ifelse(cohort$age > 60, 0.6, 0.4)
  fit <- small(score, drug, propensity = ifelse(age > 60, 0.6, 0.4), subset = -1)
  expect_equal(ask(fit, "propensity_"), chances[-1])
  by_arm <- c("(5,10]" = 0.5, "(-1,2]" = 0.2, "(2,5]" = 0.3)
  fit <- do.call(small, list(quote(score), cut(cohort$mg, c(-1, 2, 5, 10)), propensity = by_arm))
  expect_equal(ask(fit, "propensity_")[1, ], c(0.2, 0.3, 0.5))
})

test_that("a protocol's strata, modifiers and population are passed on", {
  fit <- small(score, drug, strata = clinic, modifiers = "age")
  expect_as_in_python(tidy(fit), "protocol")
  expect_equal(predict(fit, cohort["age"]), predict(fit, cohort))
  old <- cohort[cohort$age > 60, ]
  analysis <- analyze(
    cohort, tempfile(), treatment = "drug", family = "normal", outcome = "score", target = old,
    covariates = c("age", "stage"), modifiers = "age", trees = 50, cores = 1, quiet = TRUE
  )
  expect_output(print(analysis$forest), "Modifiers: age")
  theirs <- quietly(absolute_effects(analysis$forest, target = old))$estimate
  expect_lt(min(abs(tidy(analysis)$estimate - theirs), na.rm = TRUE), 1e-10)
})
