# Writes strata.json: R's survey on the made-up survey of test_strata.py. Run it from the checkout.
suppressMessages(library(survey))
set.seed(1)
rows <- expand.grid(person = 1:8, unit = 1:3, stratum = 1:6)
rows <- rows[!(rows$stratum %in% 1:2 & rows$unit == 3) & !(rows$stratum == 6 & rows$unit > 1), ]
n <- nrow(rows)
rows$weight <- round(runif(n, 1, 4) * rows$stratum, 1)
rows$w <- rbinom(n, 1, 0.5)
rows$y <- round(rows$stratum * (1 + rows$w) / 3 + sin(rows$unit * rows$stratum) + rnorm(n), 2)
rows$part <- as.integer(rows$person <= 4 & rows$unit > 1 | rows$stratum == 3)
options(survey.lonely.psu = "adjust")
errors <- function(ids) {
  design <- svydesign(ids, strata = ~stratum, weights = ~weight, data = rows, nest = TRUE)
  c(
    mean = unname(SE(svymean(~y, design))),
    part = unname(SE(svymean(~y, subset(design, part == 1)))),
    crude = unname(SE(svyglm(y ~ w, design))["w"])
  )
}
found <- list(rows = rows[-1], units = as.list(errors(~unit)), people = as.list(errors(~1)))
jsonlite::write_json(found, "tests/decisions/strata.json", dataframe = "columns", digits = 12, auto_unbox = TRUE)
