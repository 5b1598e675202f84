\name{absolute_effects}
\alias{absolute_effects}
\alias{subgroup_effects}
\alias{risk_groups}
\alias{survival_curves}
\alias{dose_response}
\alias{heterogeneity_test}
\title{Effects in the Cohort and in Its Groups}
\description{
\code{absolute_effects} gives doubly robust differences in the mean, risk, rate, survival and
restricted mean survival, with numbers needed to treat. \code{subgroup_effects} gives each group's
relative effect, such as its hazard ratio. \code{risk_groups} gives both by baseline risk, lowest
first.

\code{survival_curves} gives adjusted survival in each arm, and \code{dose_response} the mean
outcome had all got each dose. With competing events, cumulative incidence replaces survival.

\code{heterogeneity_test} tests that all patients have the same relative effect.
}
\usage{
absolute_effects(object, horizon = NULL, by = NULL, target = NULL, \dots)
subgroup_effects(object, by, \dots)
risk_groups(object, n_groups = 4, horizon = NULL, \dots)
survival_curves(object, times = NULL, \dots)
dose_response(object, doses = NULL, horizon = NULL, \dots)
heterogeneity_test(object, \dots)
}
\arguments{
\item{object}{A fitted forest.}
\item{horizon}{The time at which survival is compared; by default that to which a fifth of each arm
  is followed. \code{absolute_effects} takes several.}
\item{by}{A covariate's name in quotes, or a label for each row of the fit's data.}
\item{target}{The patients to average over: \code{"all"} who could have had either treatment,
  \code{"treated"}, \code{"control"}, \code{"overlap"}, or a data frame of other patients.}
\item{n_groups}{The number of groups of equal size.}
\item{times, doses}{The points of the curve.}
\item{\dots}{Further arguments of the Python method of the same name, such as \code{level}, and
  with several arms \code{arm} and \code{versus}.}
}
\value{
A data frame whose column \code{measure} names the scale. Differences are treated less control. The
\code{se} of a ratio is that of its logarithm. \code{heterogeneity_test} returns an \code{"htest"}.
}
\examples{
library(survival)
fit <- tauforest(Surv(rfstime, status) ~ age + meno + nodes + pgr, gbsg, treatment = hormon)
absolute_effects(fit, horizon = 1826, by = "meno")
subgroup_effects(fit, by = cut(gbsg$age, c(0, 50, 100)))
heterogeneity_test(fit)
}
