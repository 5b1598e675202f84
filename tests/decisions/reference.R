# Writes reference.json: grf's AUTOC and Qini for made-up scores, and riskRegression's doubly robust
# risks in two public cohorts. Run it from the repository's root.
library(riskRegression)
library(splines)
library(survival)
set.seed(1)

made_up <- read.csv("tests/reference/cohort.csv")
rate <- function(priority, ...) {
  fits <- lapply(c(autoc = "AUTOC", qini = "QINI"), function(target) {
    grf::rank_average_treatment_effect.fit(made_up$y_normal, priority, target, R = 4000, ...)
  })
  c(
    lapply(fits, function(fit) unname(c(fit$estimate, fit$std.err))),
    list(curve = fits$autoc$TOC$estimate, curve_se = fits$autoc$TOC$std.err)
  )
}

risks <- function(data, covariates, times) {
  data$w <- factor(data$w)
  model <- function(left, ...) reformulate(c(covariates, ...), left, env = parent.frame())
  fit <- ate(
    event = coxph(model("Surv(time, event)", "w"), data, x = TRUE),
    censor = coxph(model("Surv(time, event == 0)", "w"), data, x = TRUE),
    treatment = glm(model("w"), binomial, data),
    data = data, times = times, cause = 1, estimator = "AIPTW", verbose = FALSE
  )
  arms <- split(as.data.frame(fit$meanRisk), fit$meanRisk$treatment)
  lapply(
    list(control = arms[["0"]], treated = arms[["1"]], difference = fit$diffRisk),
    function(table) list(estimate = table$estimate, se = table$se)
  )
}

# Both methods must describe the same patients, so these are the ones with overlap. In other years,
# and before the menopause, nearly all or nearly none had hormonal treatment.
rotterdam <- read.csv("src/tauforest/data/rotterdam.csv")
rotterdam <- subset(rotterdam, nodes > 0 & meno == 1 & year >= 1987 & year <= 1990)
rotterdam <- transform(rotterdam, w = hormon, time = rtime, event = recur)
gbsg2 <- read.csv("workflow/resources/gbsg2/gbsg2.csv")
gbsg2 <- transform(gbsg2, w = 1 * (horTh == "yes"), event = cens)

jsonlite::write_json(list(
  versions = sapply(c("grf", "riskRegression"), packageDescription, fields = "Version", simplify = FALSE),
  ranking = list(
    plain = rate(made_up$x1),
    ties = rate(made_up$x4),
    weights = rate(made_up$x1, sample.weights = made_up$weight)
  ),
  risks = list(
    rotterdam = risks(rotterdam, c(
      "ns(year, 2)", "ns(age, 2)", "size", "grade", "log(nodes)", "log1p(pgr)", "log1p(er)", "chemo"
    ), c(730, 1826)),
    gbsg2 = risks(gbsg2, c(
      "ns(age, 2)", "menostat", "log(tsize)", "tgrade", "log(pnodes)", "log1p(progrec)", "log1p(estrec)"
    ), c(730, 1826))
  )
), "tests/decisions/reference.json", digits = 10, pretty = TRUE, auto_unbox = TRUE)
