\name{analyze}
\alias{analyze}
\alias{print.tauforest_analysis}
\title{From a Table to a Report}
\description{
Does what the command \command{tauforest analyze} does: checks a table, fits the forest, and writes
a report for a clinician, with its figures and tables.
}
\usage{analyze(data, out, \dots, target = NULL)}
\arguments{
\item{data}{A data frame, or the path of a CSV, Excel, Parquet, SPSS, Stata, SAS or R file. A data
  frame is read as an \file{.rds} file of its name would be, so haven's labels are used.}
\item{out}{A new or empty folder, or that of an earlier run.}
\item{\dots}{The command's options, with underscores for hyphens and vectors for lists. Columns are
  named in quotes, and times and events are plain columns. An event that is coded 1/2 needs
  \code{event_value}, and a treatment with labels needs \code{treated} or \code{control}, even if it
  is a factor. \code{quiet = TRUE} prints nothing.}
\item{target}{The population of the absolute effects, as for \code{\link{absolute_effects}}, or the
  path of a file of other patients.}
}
\value{
A list of class \code{"tauforest_analysis"}, which prints the report's first sentences.
\item{report}{The path of \file{report.html}.}
\item{estimates}{All estimates, as a data frame. \code{\link{tidy}} gives it broom's names.}
\item{summary}{The content of \file{summary.json}.}
\item{forest}{The fitted forest. Its rows are those that the analysis kept; \file{effects.csv} in
  \code{out} has one for each row of the table.}
}
\examples{
analysis <- analyze(
  survival::gbsg, out = tempfile(), treatment = "hormon", family = "cox", time = "rfstime",
  event = "status", horizon = 1826, better = "higher", cores = 1
)
head(tidy(analysis))
}
