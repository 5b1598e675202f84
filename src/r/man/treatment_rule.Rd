\name{treatment_rule}
\alias{treatment_rule}
\alias{predict.tauforest_rule}
\alias{print.tauforest_rule}
\title{Whom to Treat}
\description{
Searches for the best small tree. It is kept only if, on held-out folds, it beats giving any one arm
to all.
}
\usage{
treatment_rule(object, better, min_benefit = 0, horizon = NULL, \dots)
\method{predict}{tauforest_rule}(object, newdata, \dots, as_is = NULL)
}
\arguments{
\item{object}{A fitted forest; for \code{predict}, a rule.}
\item{better}{\code{"higher"} or \code{"lower"}: which outcome is good. It is \code{"higher"} for
  the time to a bad event, and \code{"lower"} for a bad event that is coded 1.}
\item{min_benefit}{The smallest absolute benefit that is worth the treatment.}
\item{horizon}{The time at which survival is compared.}
\item{\dots}{Further arguments of Python's \code{treatment_rule}, such as \code{max_depth} and
  \code{columns}. \code{predict} takes none.}
\item{newdata, as_is}{As for \code{\link{predict.tauforest}}.}
}
\value{
A rule that prints as sentences. Its \code{value} is a data frame of the outcome under the rule and
under each arm, and \code{is_selective} says whether it treats only some. It holds the forest, and
so patient-level data. \code{predict} returns a factor of arms.
}
\examples{
library(survival)
fit <- tauforest(Surv(rfstime, status) ~ age + nodes + pgr, gbsg, treatment = hormon)
rule <- treatment_rule(fit, better = "higher", min_benefit = 0.05, horizon = 1826)
rule
predict(rule, head(gbsg))
}
