# Writes pooling.json: fits to imputations of mice's nhanes table, and what mice::pool makes
# of them; and mitml's rule D2 for made-up test statistics. Run it from the repository's root.
library(mice)

pooled <- function(m, dfcom = NULL) {
  fits <- with(mice(nhanes, m = m, seed = m, printFlag = FALSE), lm(chl ~ age + bmi))
  result <- pool(fits, dfcom = dfcom)
  table <- summary(result, conf.int = TRUE)
  list(
    estimates = sapply(fits$analyses, coef),
    errors = sapply(fits$analyses, function(fit) sqrt(diag(vcov(fit)))),
    complete_df = as.character(result$pooled$dfcom[1]),
    pooled = list(
      estimate = table$estimate, se = table$std.error, df = table$df, p_value = table$p.value,
      lower = table$`2.5 %`, upper = table$`97.5 %`, fmi = result$pooled$fmi
    )
  )
}

d2 <- function(statistics, k) {
  test <- mitml:::.D2(statistics, k)
  list(
    p_values = pchisq(statistics, k, lower.tail = FALSE), k = k,
    pooled = pf(test$F, k, test$v, lower.tail = FALSE)
  )
}

jsonlite::write_json(list(
  versions = sapply(c("mice", "mitml"), packageDescription, fields = "Version", simplify = FALSE),
  pool = list(pooled(2), pooled(5), pooled(20), pooled(5, Inf)),
  d2 = list(d2(c(3.1, 5.2, 4.4, 7.9, 2.6), 1), d2(c(9, 14.5, 6.2), 3), d2(c(0.1, 6, 0.4, 0.2), 2))
), "tests/inference/pooling.json", digits = 14, pretty = TRUE, auto_unbox = TRUE)
