\name{plot.tauforest}
\alias{plot.tauforest}
\alias{report}
\title{A Forest's Figure and Report}
\description{
\code{plot} draws predicted beside observed benefit, by quarter of the patients; for a dose, the
dose-response curve. \code{report} writes the report of \code{\link{analyze}} as one HTML file,
without fitting again.
}
\usage{
\method{plot}{tauforest}(x, \dots, file = NULL)
report(object, file, \dots)
}
\arguments{
\item{x, object}{A fitted forest.}
\item{file}{For \code{report}, a path that ends in \file{.html}. For \code{plot}, a \file{.pdf},
  \file{.svg} or \file{.png} file to write. Without one, the figure is drawn on R's device as an
  image, so graphical parameters do not change it.}
\item{\dots}{Options of \code{\link{analyze}} that need no fit, such as \code{better},
  \code{horizon}, \code{arm_names}, \code{event_name}, \code{time_unit} and \code{title}.}
}
\value{Invisibly, \code{plot} returns \code{x}, and \code{report} the file's path.}
\examples{
library(survival)
fit <- tauforest(Surv(rfstime, status) ~ age + nodes + pgr, gbsg, treatment = hormon)
plot(fit, horizon = 1826, better = "higher")
report(fit, tempfile(fileext = ".html"), horizon = 1826, better = "higher")
}
