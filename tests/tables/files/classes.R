# Writes classes.RData: a made-up data frame with the classes that R's packages give to columns,
# beside a function and a fitted model. Run it in this folder. It needs no package.
d <- data.frame(dose = c(0, 1.5, 2, 3))
d$scaled <- scale(c(1, 2, 2, 3), scale = FALSE)
d$surv <- structure(cbind(time = 1:4, status = c(1, 0, 1, 1)), class = "Surv", type = "right")
d$nested <- I(list(1, 2:3, "a", NULL))
d$day <- structure(c(NA, 18690L, 18691L, 18692L), class = c("IDate", "Date"))
d$group <- addNA(factor(c("x", NA, "y", "x")))
# bit64 keeps a 64-bit integer in the bits of a double: here 5, NA, 2 and 0.
d$count <- structure(c(5 * 2^-1074, -0, 2 * 2^-1074, 0), class = "integer64")
d$sex <- structure(c(2, 1, NA, 2), labels = c(Man = 1, Woman = 2), label = "Sex at birth",
                   class = c("haven_labelled", "vctrs_vctr", "double"))
d$score <- structure(c(12, 88, -2, 9), labels = c(Refused = 88), na_values = 88,
                     na_range = c(-9, -1), class = c("haven_labelled_spss", "haven_labelled"))
model <- glm(c(0, 1, 0, 1) ~ dose, binomial, data.frame(dose = d$dose))
double <- function(x) 2 * x
save(double, d, model, file = "classes.RData", compress = "xz")
