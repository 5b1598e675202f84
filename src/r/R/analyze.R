# From a table to a report.

analyze <- function(data, out, ..., target = NULL) {
  if (!is.character(out) || length(out) != 1) fail("out must be the path of a folder")
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  name <- if (is.name(substitute(data))) make.names(deparse1(substitute(data))) else "data"
  results <- python("analyze", list(
    table = as_file(data, "data", file.path(folder, "data", name)), out = path.expand(out),
    target = if (!is.null(target)) as_file(target, "target", file.path(folder, "target")), ...
  ))
  structure(class = "tauforest_analysis", list(
    estimates = from_python(results$estimates), summary = from_python(results$summary),
    forest = new_forest(results$forest), report = normalizePath(file.path(out, "report.html"))
  ))
}

# As a file, a data frame keeps what the library reads from R's files: haven's labels, time zones
# and long ids.
as_file <- function(table, argument, path) {
  if (is.character(table) && length(table) == 1) return(path.expand(table))
  if (!is.data.frame(table)) fail(argument, " must be a data frame or the path of a file")
  for (name in names(table)) {
    if (inherits(table[[name]], "difftime")) check_column(table[[name]], name)
  }
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  saveRDS(as.data.frame(table), path <- paste0(path, ".rds"), version = 2, compress = FALSE)
  path
}

print.tauforest_analysis <- function(x, ...) {
  warnings <- sprintf("Warning: %s", unlist(x$summary$warnings))
  writeLines(strwrap(c(x$summary$headline, warnings), exdent = 2))
  writeLines(paste("Report:", x$report))
  invisible(x)
}

tidy.tauforest_analysis <- function(x, ...) with_tidy_names(x$estimates)
