# The way to Python and back. inst/python/tauforest_r.py is the other side.

state <- new.env()

# Python starts at the first call, so that reticulate::use_python() may follow library().
# The library is not on PyPI, so it is never asked for by name, as py_require() would.
bridge <- function() {
  if (is.null(state$bridge)) {
    folder <- system.file("python", package = "tauforest")
    state$bridge <- tryCatch(
      reticulate::import_from_path("tauforest_r", folder, convert = FALSE),
      error = function(error) fail(how_to_install(error), class = "tauforest_setup_error")
    )
  }
  state$bridge
}

how_to_install <- function(error) {
  python <- if (reticulate::py_available()) reticulate::py_exe() else "Python"
  paste0(
    python, " could not load the Python library tauforest:\n  ",
    sub("\n.*", "", conditionMessage(error)), "\n",
    "Install it into Python 3.11 or newer from its checkout, a wheel or its git URL:\n",
    "  python -m pip install /path/to/checkout\n",
    "It is not on PyPI: a package of that name there is somebody else's.\n",
    "Then restart R, and first run Sys.setenv(RETICULATE_PYTHON = \"/path/to/python\")."
  )
}

fail <- function(..., class = "tauforest_input_error") {
  stop(errorCondition(paste0(...), class = c(class, "tauforest_error")))
}

warn <- function(..., class = "tauforest_data_warning") {
  warning(warningCondition(paste0(...), class = c(class, "tauforest_warning")))
}

# Calls a function of the bridge, and signals Python's warnings and errors as R's conditions.
python <- function(name, arguments) {
  if (is.null(names(arguments)) || !all(nzchar(names(arguments)))) {
    fail("further arguments must be named")
  }
  if (twice <- anyDuplicated(names(arguments))) {
    fail(names(arguments)[twice], " is given twice, or follows from another argument")
  }
  arguments <- Filter(Negate(is.null), arguments)
  result <- bridge()$run(bridge()[[name]], Map(to_python, arguments, names(arguments)))
  for (each in reticulate::py_to_r(result[1L])) {
    text <- with_r_terms(each[2])
    switch(each[1],
      InputError = fail(text),
      NotEstimable = fail(text, class = "tauforest_not_estimable"),
      DataWarning = warn(text),
      FitWarning = warn(text, class = "tauforest_fit_warning"),
      warn(text, class = NULL)
    )
  }
  result[0L]
}

# The library's messages name remedies in Python's terms.
with_r_terms <- function(text) {
  terms <- c(
    "X\\.attrs" = "X.attrs['as_is'] is the argument as_is",
    "\\bX\\b[^.]" = "X is the covariates",
    "as groups|^groups" = "groups is the argument cluster, or id",
    "TargetTrial" = "give trial = list() and id",
    "'treatment_time' of y" = "treatment_time is an argument",
    "'entry' of y" = "write Surv(entry, time, event)",
    "sample_weight" = "sample_weight is the argument weights",
    "tauforest\\.pool" = "use analyze(imputation = )",
    "pandas\\.Categorical" = "use ordered()",
    "(^|\\s)--[a-z]" = "an option --a-b is the argument a_b"
  )
  found <- terms[vapply(names(terms), grepl, NA, text)]
  if (length(found)) paste0(text, "\n(In R: ", paste(found, collapse = "; "), ".)") else text
}

# An argument. R's 500 is a double, but Python's counts and labels must be integers.
to_python <- function(x, name) {
  if (is.null(x) || reticulate::is_py_object(x)) return(x)
  if (is.data.frame(x) || is.matrix(x) && !is.null(colnames(x))) {
    return(python_frame(as.data.frame(x)))
  }
  if (is.matrix(x)) return(x)
  if (is.list(x)) return(lapply(x, to_python, name))
  if (length(x) != 1) return(lapply(unname(x), to_python, name))
  if (is.factor(x)) return(as.character(x))
  if (!is.atomic(x) || is.object(x) || is.na(x)) fail(name, " cannot be ", format(x)[1])
  if (is.numeric(x) && x == round(x) && abs(x) < 2^31) as.integer(x) else as.vector(x)
}

# A vector as a pandas Series.
python_column <- function(x, name) {
  check_column(x, name)
  if (inherits(x, "integer64")) fail(name, " holds 64-bit integers: use as.numeric()")
  kind <- if (is.ordered(x)) "ordered" else if (is.factor(x)) "factor" else typeof(x)
  labels <- character()
  if (inherits(x, c("Date", "POSIXt"))) {
    kind <- "date"
    x <- as.POSIXct(x)
  } else if (is.factor(x) || is.character(x)) {
    x <- without_blanks(x)
    labels <- if (is.factor(x)) levels(x) else unique(as.character(x[!is.na(x)]))
    x <- match(as.character(x), labels)
  } else if (!kind %in% c("logical", "integer", "double")) {
    fail(name, " must hold numbers, labels or logicals, but is of type ", kind)
  }
  values <- replace(as.double(unclass(x)), is.na(x), NaN)
  bridge()$column(kind, as.array(values), as.list(enc2utf8(labels)), name)
}

# read.csv() makes a label of an empty cell, and addNA() of NA. Both are missing values.
without_blanks <- function(x) {
  if (is.factor(x)) levels(x) <- without_blanks(levels(x))
  if (is.character(x)) x[grepl("^\\s*$", x)] <- NA
  x
}

check_column <- function(x, name) {
  if (NCOL(x) != 1) fail(name, " has ", NCOL(x), " columns, but must be one value for each row")
  # R picks a difference's unit by its size, so two tables need not agree.
  if (inherits(x, "difftime") && units(x) != "days") {
    fail(name, " is a time difference in ", units(x), ": use as.numeric(x, units = )")
  }
}

python_frame <- function(columns, as_is = NULL) {
  bridge()$frame(Map(python_column, columns, names(columns)), as_is)
}

# An answer as data frames, vectors and lists, with NA for NaN.
from_python <- function(value) {
  convert <- function(x) {
    if (is.double(x)) x[is.nan(x)] <- NA
    if (is.array(x) && length(dim(x)) == 1) return(as.vector(x))
    if (reticulate::is_py_object(x) || !is.list(x)) return(x)
    if (!identical(names(x), "(columns)")) return(lapply(x, convert))
    list2DF(lapply(x[[1]], function(cells) {
      if (!is.list(cells)) return(convert(cells))
      vapply(cells, function(cell) if (is.null(cell)) NA_character_ else cell, "")
    }))
  }
  convert(reticulate::py_to_r(bridge()$plain(value)))
}

# The Python object that `cache` holds. saveRDS() keeps none, so `make` may have to make it again.
cached <- function(cache, make) {
  bridge()
  if (is.null(cache$object) || reticulate::py_is_null_xptr(cache$object)) cache$object <- make()
  cache$object
}

new_cache <- function(object) list2env(list(object = object), parent = emptyenv())

model_bytes <- function(forest) {
  file <- tempfile()
  on.exit(unlink(file))
  python("ask", list(forest = forest, question = "save", path = file))
  readBin(file, "raw", file.size(file))
}

python_forest <- function(object) {
  if (!inherits(object, "tauforest")) {
    fail("object must come from tauforest(), or be the $forest of analyze()")
  }
  cached(object$cache, function() {
    file <- tempfile()
    on.exit(unlink(file))
    writeBin(object$bytes, file)
    python("load", list(path = file))
  })
}
