\name{tauforest-package}
\alias{tauforest-package}
\title{Setting Up Python, and the Package's Conditions}
\description{
All estimates come from the Python library tauforest. Start with \code{\link{tauforest}} for a
model, or \code{\link{analyze}} for a report.
}
\section{Python}{
Install the library into Python 3.11 or newer from its checkout, a wheel or its git URL, as in
\command{python -m pip install /path/to/checkout}. Take this package from the same checkout. The
library is not on PyPI, and this package never installs it.

Before the first fit, name that Python in the environment variable \env{RETICULATE_PYTHON}, or with
\code{reticulate::use_python}. Otherwise reticulate chooses one.
}
\section{Conditions}{
\describe{
\item{\code{tauforest_input_error}}{The data or an argument cannot be used.}
\item{\code{tauforest_not_estimable}}{The data cannot answer this question.}
\item{\code{tauforest_setup_error}}{Python or the library could not be loaded.}
\item{\code{tauforest_data_warning}}{Something in the data changes what an estimate means.}
\item{\code{tauforest_fit_warning}}{Some estimates are penalised or missing.}
}
Each is also a \code{tauforest_error} or a \code{tauforest_warning}. Python's other exceptions
arrive as reticulate's errors.
}
