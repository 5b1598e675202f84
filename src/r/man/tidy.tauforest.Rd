\name{tidy.tauforest}
\alias{tidy.tauforest}
\alias{tidy.tauforest_analysis}
\alias{tidy}
\title{The Overall Results}
\description{
\code{tidy} gives the crude, adjusted and absolute effects, the tests and the model's checks.
}
\usage{
\method{tidy}{tauforest}(x, horizon = NULL, conf.level = 0.95, \dots)
}
\arguments{
\item{x}{A fitted forest. \code{tidy} also takes the result of \code{\link{analyze}}, alone.}
\item{horizon}{The time at which survival is compared; by default that to which a fifth of each arm
  is followed.}
\item{conf.level}{The confidence level.}
\item{\dots}{Further arguments of the Python method, such as \code{at_least}.}
}
\value{
\code{tidy} returns a data frame in which \code{outcome}, \code{contrast}, \code{measure},
\code{time}, \code{population} and \code{group} say what is estimated, and \code{estimate},
\code{std.error}, \code{df}, \code{conf.low}, \code{conf.high}, \code{p.value} and \code{status}
give the answer. Ratios stand as ratios, and their \code{std.error} is that of the logarithm.
}
\examples{
library(survival)
fit <- tauforest(Surv(rfstime, status) ~ age + nodes + pgr, gbsg, treatment = hormon)
tidy(fit, horizon = 1826)
}
