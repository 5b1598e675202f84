# Usage: rivals.R TABLE OUT [HORIZON]. Writes each rival's estimate of each row's absolute effect.
# TABLE has the treatment w, numeric covariates, and y, or else time and event (2 competes).
# OUT also has y, which for times is each row's pseudo-value at the horizon.
library(survival)
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1])
horizon <- as.numeric(arguments[3])
x <- as.matrix(rows[setdiff(names(rows), c("y", "w", "time", "event"))])
w <- rows$w
y <- rows[["y"]]
set.seed(1)

is_survival <- is.null(y) && max(rows$event) == 1
if (is_survival) {
  y <- pseudo(survfit(Surv(time, event) ~ 1, rows), times = horizon)
} else if (is.null(y)) {
  y <- drop(pseudo(survfit(Surv(time, factor(event, 0:2)) ~ 1, rows), times = horizon))[, 2]
}
y <- as.vector(y)
is_binary <- all(y %in% 0:1)

# Trees are not paired for a variance, which leaves these 500 more of their accuracy.
usual <- list(num.trees = 500, ci.group.size = 1, num.threads = 1, seed = 1)
forest <- if (is_survival) {
  do.call(grf::causal_survival_forest, c(list(
    x, rows$time, w, rows$event, target = "survival.probability", horizon = horizon,
    failure.times = seq(0, horizon, length.out = 41)
  ), usual))
} else {
  do.call(grf::causal_forest, c(list(x, y, w), usual))
}

constant <- function() {
  target <- if (is_survival) "all" else "overlap"
  suppressWarnings(grf::average_treatment_effect(forest, target.sample = target))[["estimate"]]
}

# On the outcome, with the treatment and a propensity as covariates.
bart <- function() {
  known <- cbind(x, chance = forest$W.hat)
  fit <- dbarts::bart(
    cbind(known, w), y, cbind(known, w = 1 - w), nskip = 250, ndpost = 500, verbose = FALSE
  )
  mean_of <- if (is_binary) pnorm else identity
  colMeans(mean_of(fit$yhat.train) - mean_of(fit$yhat.test)) * (2 * w - 1)
}

# All covariates and their products with the treatment, whose own term is not penalised.
lasso <- function() {
  z <- scale(x)
  terms <- function(arm) cbind(arm, z, (arm - mean(w)) * z)
  fit <- glmnet::cv.glmnet(
    terms(w), y, family = if (is_binary) "binomial" else "gaussian", nfolds = 5,
    penalty.factor = c(0, rep(1, 2 * ncol(x)))
  )
  under <- function(arm) predict(fit, terms(rep(arm, nrow(x))), "lambda.min", type = "response")
  drop(under(1) - under(0))
}

# Each arm has its own baseline hazard.
stratified_cox <- function() {
  if (!is_survival) return(NA)
  fit <- coxph(Surv(time, event) ~ strata(w) + ridge(x, theta = 5), rows)
  risk <- exp(drop(scale(x, scale = FALSE) %*% coef(fit)))
  under <- function(arm) {
    events <- rows$time[w == arm & rows$event == 1 & rows$time <= horizon]
    at_risk <- vapply(events, function(time) sum(risk[w == arm & rows$time >= time]), 0)
    exp(-sum(1 / at_risk) * risk)
  }
  under(1) - under(0)
}

write.csv(data.frame(
  y, grf = predict(forest, num.threads = 1)$predictions, BART = bart(), lasso = lasso(),
  constant = constant(), Cox = stratified_cox()
), arguments[2], row.names = FALSE)
