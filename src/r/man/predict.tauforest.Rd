\name{predict.tauforest}
\alias{predict.tauforest}
\title{Each Patient's Effect}
\description{Predicts the effect of treatment, with pointwise intervals.}
\usage{
\method{predict}{tauforest}(object, newdata = NULL, type = c("effect", "difference", "curves"),
        horizon = NULL, level = 0.95, \dots, as_is = NULL)
}
\arguments{
\item{object}{A fitted forest.}
\item{newdata}{A data frame. Factors are matched by their labels. Without it, each row of the fit's
  data is predicted by models that left it out, and rows that were not used get \code{NA}.}
\item{type}{\code{"effect"} is the relative effect, such as the hazard ratio itself and not its
  logarithm. \code{"difference"} is treated less control, in the mean, risk, rate or survival.
  \code{"curves"} is that difference over time.}
\item{horizon}{The time at which survival is compared.}
\item{level}{The confidence level.}
\item{\dots}{\code{arm}, which several arms need, and \code{versus}; \code{times} for curves;
  \code{at_least} for a difference in an ordinal outcome.}
\item{as_is}{Covariates that seem to be in other units than in the fit, but are not.}
}
\value{
A data frame with a row for each patient, and the columns \code{measure}, \code{estimate},
\code{lower} and \code{upper}. Differences also have the outcome under \code{control} and
\code{treated}. Curves have a row for each \code{row} and \code{time}, and the difference in
restricted mean as \code{area}. Without \code{newdata}, an emulated trial has a row for each
\code{row} of the data and \code{decision_time}.
}
\examples{
library(survival)
fit <- tauforest(Surv(rfstime, status) ~ age + nodes + pgr, gbsg, treatment = hormon)
new <- data.frame(age = c(45, 70), nodes = c(2, NA), pgr = 100)
predict(fit, new)
predict(fit, new, type = "difference", horizon = 1826)
}
