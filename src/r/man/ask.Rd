\name{ask}
\alias{ask}
\title{Any Other Question}
\description{Calls a method of the Python library's \code{ModelForest}, or reads an attribute.}
\usage{ask(object, question, \dots)}
\arguments{
\item{object}{A fitted forest.}
\item{question}{The name in Python, such as \code{"importance_"}, \code{"ranking"},
  \code{"sensitivity"}, \code{"best_linear_projection"}, \code{"evaluate_rule"} or
  \code{"of_cause"}.}
\item{\dots}{Its arguments, by name. A data frame given as \code{X} or \code{target} goes through
  the formula. \code{by}, \code{labels}, \code{score} and \code{decisions} are a covariate's name,
  or have a value for each row of the fit's data.}
}
\details{
The answers are on Python's scales, which a table names in \code{measure}. The relative effect is
tau, which is above 0 where treatment shifts the outcome up. \strong{For a time, tau is minus the log hazard ratio}, the
opposite of \code{coxph}'s sign. An answer for each training row has only the rows that were used,
and the reference level of an unordered factor is the first in the order of character codes.
}
\value{Tables come as data frames, forests as \code{"tauforest"} objects, and records as lists.}
\examples{
fit <- tauforest(len ~ dose, ToothGrowth, treatment = supp)
ask(fit, "best_linear_projection", columns = "dose")
}
