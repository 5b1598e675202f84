\name{tidy.tauforest}
\alias{tidy.tauforest}
\alias{tidy.tauforest_analysis}
\alias{tidy}
\alias{summary.tauforest}
\alias{print.summary.tauforest}
\alias{balance}
\title{The Overall Results}
\description{
\code{tidy} gives the crude, adjusted and absolute effects, the tests and the model's checks.
\code{summary} gives the main rows of that table. \code{balance} gives each covariate's standardised
mean difference between the arms, or its correlation with a dose, before and after adjustment.
}
\usage{
\method{tidy}{tauforest}(x, horizon = NULL, conf.level = 0.95, \dots)
\method{summary}{tauforest}(object, horizon = NULL, level = 0.95, \dots)
balance(object)
}
\arguments{
\item{x, object}{A fitted forest. \code{tidy} also takes the result of \code{\link{analyze}}, alone.}
\item{horizon}{The time at which survival is compared; by default that to which a fifth of each arm
  is followed.}
\item{conf.level, level}{The confidence level.}
\item{\dots}{For \code{tidy} of an ordinal outcome, \code{at_least}: the levels to compare.}
}
\value{
A data frame. In that of \code{tidy}, \code{outcome}, \code{contrast}, \code{measure},
\code{time}, \code{population} and \code{group} say what is estimated, and \code{estimate},
\code{std.error}, \code{df}, \code{conf.low}, \code{conf.high}, \code{p.value} and \code{status}
give the answer. Ratios stand as ratios, and their \code{std.error} is that of the logarithm.
}
\examples{
library(survival)
fit <- tauforest(Surv(rfstime, status) ~ age + nodes + pgr, gbsg, treatment = hormon)
summary(fit, horizon = 1826)
tidy(fit, horizon = 1826)
balance(fit)
}
