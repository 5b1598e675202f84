\name{tauforest}
\alias{tauforest}
\alias{print.tauforest}
\title{Fit a Forest of Treatment Effects}
\description{
Estimates how a treatment's effect depends on the covariates, and adjusts for them as confounders.
Every covariate must date from before treatment began.
}
\usage{
tauforest(formula, data, treatment = NULL, family = NULL, \dots, control = NULL,
          cause = NULL, subset = NULL, weights = NULL, cluster = NULL, id = NULL,
          strata = NULL, exposure = NULL, propensity = NULL, dose = NULL,
          treatment_time = NULL, eligible = NULL, trial = NULL, as_is = NULL)
}
\arguments{
\item{formula}{\code{outcome ~ covariates}. A dot stands for the columns that have no other role.
  Interactions and splines are not needed.}
\item{data}{A data frame. \code{treatment}, \code{subset} and the arguments from \code{weights} to
  \code{eligible} are looked up in it. All but \code{subset} may also be a column's name in quotes.}
\item{treatment}{0/1, a logical, yes/no, or a factor of up to ten arms whose first level is the
  control. Other text and numbers need \code{control}.}
\item{family}{\code{"normal"}, \code{"binomial"}, \code{"poisson"}, \code{"ordinal"}, \code{"cox"},
  \code{"weibull"} or \code{"transformation"}; or one of \code{\link{glm}}'s, as in
  \code{binomial("probit")}. By default it follows from the outcome.}
\item{\dots}{Settings of Python's \code{ModelForest}, such as \code{n_estimators}, \code{link},
  \code{method} and \code{n_jobs}, and further arguments of its \code{fit}, such as
  \code{modifiers}. The seed is \code{random_state}, by default 0; \code{set.seed} has no effect.}
\item{control}{The arm with which the others are compared.}
\item{cause}{With competing events, the level that is of interest.}
\item{subset}{The rows to use.}
\item{weights}{Sampling weights. Only their ratios matter, so they are not counts of patients.}
\item{cluster}{Rows that depend on each other, such as a hospital's patients.}
\item{id}{Whose each row is. One patient's intervals of follow-up are joined.}
\item{strata}{Those of a survey or a trial. They are not \code{coxph}'s separate baseline hazards.}
\item{exposure}{The time at risk behind a count, not logged.}
\item{propensity}{A known chance of treatment: one number, which declares a randomised trial, or one
  for each row. Several arms need a vector or a data frame with the arms as its names.}
\item{dose}{An amount of treatment, in place of \code{treatment}.}
\item{treatment_time}{When treatment began, or \code{NA} for never, in place of \code{treatment}.}
\item{eligible}{In an emulated trial, the rows in which a patient may enter it.}
\item{trial}{The trial to emulate where treatment starts during follow-up: a list, perhaps empty, of
  \code{strategy}, \code{horizon}, \code{grace}, \code{landmark} and \code{period}. It needs
  \code{treatment_time}, or \code{Surv(start, stop, event)} with \code{id}.}
\item{as_is}{The names of covariates that the library doubts, as it does an age of 999, but whose
  values you know to be right.}
}
\section{Outcomes}{
\tabular{ll}{
\strong{Outcome} \tab \strong{Default family} \cr
\code{Surv(time, event)}, \code{Surv(start, stop, event)} \tab \code{"cox"} \cr
The same with a factor of competing events, whose first level is censoring \tab \code{"cox"} \cr
A left- or interval-censored \code{Surv} \tab \code{"weibull"} \cr
An ordered factor \tab \code{"ordinal"} \cr
0/1, a logical, yes/no, or a factor whose second level is the event \tab \code{"binomial"} \cr
Other numbers \tab \code{"normal"}
}
}
\section{Covariates and missing values}{
Text counts as a factor, and an ordered factor keeps its order. Ids, dates and free text are left
out with a warning; to use a date, write \code{as.numeric(date)}.

Blank text counts as missing. Rows with a missing covariate stay in. Where the outcome is missing, the other rows are weighted to
stand for those too. Rows that lack a treatment, entry time, weight, cluster, id, stratum or
exposure are left out, as are those without an outcome in an emulated trial. A warning counts them.
Row numbers in the library's messages count only the rows that are used.
}
\value{
An object of class \code{"tauforest"}. It survives \code{\link{saveRDS}}, and holds patient-level
data.
}
\seealso{
\code{\link{summary.tauforest}}, \code{\link{plot.tauforest}}, \code{\link{predict.tauforest}},
\code{\link{absolute_effects}},
\code{\link{treatment_rule}}, \code{\link{analyze}}, and \link{tauforest-package} for setting up
Python.
}
\examples{
library(survival)
fit <- tauforest(Surv(dtime, death) ~ year + age + meno + size + nodes + chemo,
                 rotterdam, treatment = hormon, subset = nodes > 0)
fit
}
