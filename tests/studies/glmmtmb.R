# Writes the fixtures of test_ratios.py: made-up MSEs, and glmmTMB's fit to them.
library(glmmTMB)
set.seed(1)
d <- expand.grid(method = c("naive", "robinson_w", "robinson"), replicate = 1:8, setup = c("A", "C"))
d$data_set <- interaction(d$setup, d$replicate)
d$cell <- interaction(d$method, d$setup)
mean <- c(0.6, 0.4, 0.3, 1, 0.5, 0.25)[d$cell] * exp(rnorm(16, sd = 0.3))[d$data_set]
d$mse <- round(mean + rnorm(nrow(d), sd = 0.06), 4)
fit <- glmmTMB(mse ~ 0 + cell + (1 | data_set), family = gaussian("log"), data = d)
write.csv(d[c("setup", "method", "replicate", "mse")], "made_up_mse.csv", row.names = FALSE, quote = FALSE)
top <- c(3, 6, 2, 5, 3, 6)
bottom <- c(1, 4, 1, 4, 2, 5)
k <- diag(6)[top, ] - diag(6)[bottom, ]
write.csv(data.frame(
  ratio = exp(k %*% fixef(fit)$cond), se_log = sqrt(diag(k %*% vcov(fit)$cond %*% t(k))),
  loglik = c(logLik(fit)), sd_residual = sigma(fit), sd_random = sqrt(c(VarCorr(fit)$cond$data_set))
), "glmmtmb_fit.csv", row.names = FALSE, quote = FALSE)
