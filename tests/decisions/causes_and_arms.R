# Writes causes_and_arms.json, and the two tables in tests/reference/survival that it is for.
# Run it from the repository's root.
library(riskRegression)
library(prodlim)
library(splines)
library(survival)

# The first event: 1 is progression to a plasma cell malignancy, and 2 is death without one.
mgus <- with(mgus2, data.frame(
  age, sex, hgb, creat, mspike,
  time = ifelse(pstat == 1, ptime, futime), event = ifelse(pstat == 1, 1, 2 * death)
))
deaths <- subset(colon, etype == 2, c(
  rx, sex, age, obstruct, perfor, adhere, nodes, differ, extent, surg, time, status
))
write.csv(mgus, "tests/reference/survival/mgus2.csv", row.names = FALSE, na = "", quote = FALSE)
write.csv(deaths, "tests/reference/survival/colon.csv", row.names = FALSE, na = "", quote = FALSE)

# Times are whole months, so there are many ties. The weights and the times of entry are made up.
mgus <- transform(mgus, weight = 1 + seq_along(age) %% 7 / 2, entry = floor(time * (age %% 4) / 5))
times <- c(1, 6, 12.5, 60, 120, 240, 360)
crude <- function(fit) {
  incidence <- summary(fit, times)$pstate
  list(progression = incidence[, 2], death = incidence[, 3])
}
late <- Surv(entry, time, factor(event)) ~ 1

# The exposure is an M spike of at least 1.5 g/dl, the usual threshold of risk. The year of
# diagnosis is no covariate: it all but fixes the end of follow-up, and ate then returns NaN.
known <- transform(na.omit(mgus), w = factor(1 * (mspike >= 1.5)))
model <- function(left, ...) {
  reformulate(c("ns(age, 2)", "sex", "hgb", "log(creat)", ...), left, env = globalenv())
}
adjusted <- function(cause) {
  fit <- ate(
    event = CSC(model("Hist(time, event)", "w"), known),
    censor = coxph(model("Surv(time, event == 0)", "w"), known, x = TRUE),
    treatment = glm(model("w"), binomial, known),
    data = known, times = c(60, 120), cause = cause, estimator = "AIPTW", verbose = FALSE
  )
  arms <- split(as.data.frame(fit$meanRisk), fit$meanRisk$treatment)
  lapply(
    list(control = arms[["0"]], treated = arms[["1"]], estimate = fit$diffRisk),
    function(table) list(estimate = table$estimate, se = table$se)
  )
}

cox <- coxph(
  Surv(time, status) ~ rx + sex + age + obstruct + perfor + adhere + log1p(nodes) +
    factor(differ) + extent + surg,
  na.omit(deaths)
)
ratio <- function(arm) {
  row <- coef(summary(cox))[paste0("rx", arm), ]
  list(log_hazard_ratio = row[["coef"]], se = row[["se(coef)"]])
}

jsonlite::write_json(list(
  versions = sapply(c("survival", "riskRegression"), packageDescription, fields = "Version", simplify = FALSE),
  times = times,
  crude = list(
    ties = crude(survfit(Surv(time, factor(event)) ~ 1, mgus)),
    weights = crude(survfit(Surv(time, factor(event)) ~ 1, mgus, weights = weight)),
    entry = crude(survfit(late, mgus, id = seq_along(age))),
    both = crude(survfit(late, mgus, weights = weight, id = seq_along(age)))
  ),
  adjusted = list(progression = adjusted(1), death = adjusted(2)),
  colon = sapply(c("Lev", "Lev+5FU"), ratio, simplify = FALSE)
), "tests/decisions/causes_and_arms.json", digits = 14, pretty = TRUE, auto_unbox = TRUE)
