# What a fitted forest answers.

print.tauforest <- function(x, ...) {
  line <- function(...) writeLines(strwrap(paste0(...), exdent = 2))
  line("A tauforest of the ", x$family, " family")
  if (!is.null(x$outcome)) line("Outcome: ", x$outcome)
  if (length(x$causes)) line("Event: ", x$causes[1], "; competing: ", toString(x$causes[-1]))
  line("Effect: ", x$measure, if (length(x$arms)) {
    paste0(", ", toString(x$arms[-1]), " vs ", x$arms[1])
  })
  if (!is.null(x$rows)) line("Rows: ", length(x$rows), " of ", length(x$row_names))
  line("Covariates: ", toString(x$covariates))
  if (length(x$modifiers)) line("Modifiers: ", toString(x$modifiers))
  invisible(x)
}

summary.tauforest <- function(object, horizon = NULL, level = 0.95, ...) {
  table <- answer(object, "summary", list(horizon = horizon, level = level, ...))
  class(table) <- c("summary.tauforest", class(table))
  table
}

# Outcomes and contrasts are headings, so that the rest fits 80 columns. Each number is rounded by
# itself, since days stand beside ratios.
print.summary.tauforest <- function(x, digits = 3, ...) {
  if (!all(c("outcome", "contrast", "measure") %in% names(x))) return(NextMethod())
  columns <- lapply(setdiff(names(x), c("outcome", "contrast")), function(name) {
    values <- x[[name]]
    text <- if (is.numeric(values)) vapply(values, format, "", digits = digits) else values
    side <- if (is.numeric(values)) "right" else "left"
    format(c(name, replace(text, is.na(values), "")), justify = side)
  })
  lines <- paste(" ", do.call(paste, columns))
  headings <- paste0(x$outcome, ", ", x$contrast)
  writeLines(lines[1])
  for (heading in unique(headings)) writeLines(c(heading, lines[-1][headings == heading]))
  invisible(x)
}

plot.tauforest <- function(x, ..., file = NULL) {
  path <- if (is.null(file)) tempfile(fileext = ".png") else path.expand(file)
  python("plot", list(forest = python_forest(x), path = path, ...))
  if (is.null(file)) {
    on.exit(unlink(path))
    image <- png::readPNG(path)
    before <- graphics::par(mar = rep(0, 4))
    on.exit(graphics::par(before), add = TRUE)
    graphics::plot.new()
    graphics::plot.window(c(0, ncol(image)), c(0, nrow(image)), xaxs = "i", yaxs = "i", asp = 1)
    graphics::rasterImage(image, 0, 0, ncol(image), nrow(image))
  }
  invisible(x)
}

report <- function(object, file, ...) {
  python("report", list(forest = python_forest(object), path = path.expand(file), ...))
  invisible(normalizePath(file))
}

balance <- function(object) answer(object, "balance", list())

tidy.tauforest <- function(x, horizon = NULL, conf.level = 0.95, ...) {
  arguments <- list(...)
  arguments$conf.int <- NULL # callers of tidy() ask for limits, which are always there
  with_tidy_names(answer(x, "estimates", c(list(horizon = horizon, level = conf.level), arguments)))
}

with_tidy_names <- function(table) {
  new <- c(se = "std.error", lower = "conf.low", upper = "conf.high", p_value = "p.value")
  names(table)[match(names(new), names(table))] <- new
  table
}

predict.tauforest <- function(object, newdata = NULL, type = c("effect", "difference", "curves"),
                              horizon = NULL, level = 0.95, ..., as_is = NULL) {
  type <- match.arg(type)
  if (type != "difference" && !is.null(horizon)) fail("horizon goes with type = \"difference\"")
  if (type == "curves" && is.null(newdata)) fail("type = \"curves\" needs newdata")
  arguments <- list(
    X = if (!is.null(newdata)) new_rows(object, newdata, as_is), horizon = horizon, level = level,
    ...
  )
  if (type == "curves") {
    table <- answer(object, "predict_curves", arguments)
    table$row <- table$row + 1
    return(table)
  }
  table <- if (type == "effect") {
    from_python(python("effects", c(list(forest = python_forest(object)), arguments)))
  } else {
    answer(object, if (is.null(newdata)) "oob_difference" else "predict_difference", arguments)
  }
  if (!is.null(newdata)) return(structure(table, row.names = attr(newdata, "row.names")))
  if (is.null(object$rows)) return(table)
  if (!is.null(object$trials)) {
    return(cbind(row = training_rows(object), object$trials["decision_time"], table))
  }
  table <- table[match(seq_along(object$row_names), object$rows), ]
  structure(table, row.names = object$row_names)
}

# For each row that the forest was trained on, its position in the user's data.
training_rows <- function(object) {
  if (is.null(object$trials)) object$rows else object$rows[object$trials$row + 1]
}

# The covariates of new rows. One that cannot be computed is left for the library to miss, since
# it knows which it needs. No variable outside `newdata` may stand in for a column.
new_rows <- function(object, newdata, as_is = NULL) {
  if (!is.data.frame(newdata) || !nrow(newdata)) fail("newdata must be a data frame with rows")
  columns <- as.list(newdata)[intersect(object$covariates, names(newdata))]
  calls <- object$variables$calls
  absent <- setdiff(object$variables$columns, names(newdata))
  for (name in intersect(names(calls), object$covariates)) {
    inputs <- all.vars(calls[[name]])
    if (any(inputs %in% names(newdata)) && !any(inputs %in% absent)) {
      columns[[name]] <- eval(calls[[name]], newdata, object$variables$env)
      if (NROW(columns[[name]]) != nrow(newdata)) fail(name, " has no value for each new row")
    }
  }
  # This column keeps the number of rows, where a question needs no covariate.
  python_frame(c(columns, list("(row)" = seq_len(nrow(newdata)))), as_is)
}

# A method's result in Python. Tables of patients go through the formula, and what has a value
# for each row of the data is cut to the training rows.
call_method <- function(object, question, arguments) {
  forest <- python_forest(object)
  for (name in intersect(names(arguments), c("X", "target"))) {
    if (is.data.frame(arguments[[name]])) arguments[[name]] <- new_rows(object, arguments[[name]])
  }
  for (name in intersect(names(arguments), c("by", "labels", "score", "decisions"))) {
    arguments[name] <- list(training_column(object, arguments[[name]], name))
  }
  python("ask", c(list(forest = forest, question = question), arguments))
}

training_column <- function(object, x, name) {
  if (is.null(x) || is.character(x) && length(x) == 1) return(x)
  if (!is.null(object$rows)) {
    if (NROW(x) != length(object$row_names)) {
      fail(name, " must be a covariate's name, or have a value for each of the data's ",
           length(object$row_names), " rows")
    }
    x <- of_rows(x, training_rows(object), NROW(x))
  }
  python_column(x, name)
}

answer <- function(object, question, arguments) {
  from_python(call_method(object, question, arguments))
}

ask <- function(object, question, ...) {
  value <- call_method(object, question, list(...))
  if (!reticulate::py_to_r(bridge()$is_forest(value))) return(from_python(value))
  about <- c("call", "outcome", "variables", "rows", "row_names")
  new_forest(value, unclass(object)[intersect(about, names(object))])
}

absolute_effects <- function(object, horizon = NULL, by = NULL, target = NULL, ...) {
  answer(object, "absolute_effects", list(horizon = horizon, by = by, target = target, ...))
}

subgroup_effects <- function(object, by, ...) {
  forest <- python_forest(object)
  labels <- training_column(object, by, "by")
  from_python(python("subgroup_effects", list(forest = forest, labels = labels, ...)))
}

risk_groups <- function(object, n_groups = 4, horizon = NULL, ...) {
  answer(object, "risk_groups", list(n_groups = n_groups, horizon = horizon, ...))
}

survival_curves <- function(object, times = NULL, ...) {
  answer(object, "survival_curves", list(times = times, ...))
}

dose_response <- function(object, doses = NULL, horizon = NULL, ...) {
  answer(object, "dose_response", list(doses = doses, horizon = horizon, ...))
}

heterogeneity_test <- function(object, ...) {
  test <- answer(object, "heterogeneity_test", list(...))
  structure(class = "htest", list(
    statistic = c(z = test$statistic), p.value = test$p_value,
    method = paste("Test of one", object$measure, "for all patients"),
    data.name = deparse1(substitute(object))
  ))
}

treatment_rule <- function(object, better, min_benefit = 0, horizon = NULL, ...) {
  arguments <- list(better = better, min_benefit = min_benefit, horizon = horizon, ...)
  rule <- call_method(object, "treatment_rule", arguments)
  structure(class = "tauforest_rule", list(
    text = reticulate::py_str(rule), value = from_python(rule$value),
    is_selective = from_python(rule$is_selective),
    forest = object, arguments = arguments, cache = new_cache(rule)
  ))
}

print.tauforest_rule <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

predict.tauforest_rule <- function(object, newdata, ..., as_is = NULL) {
  chkDots(...)
  rule <- cached(object$cache, function() {
    call_method(object$forest, "treatment_rule", object$arguments)
  })
  rows <- new_rows(object$forest, newdata, as_is)
  arms <- from_python(python("ask", list(forest = rule, question = "arms", X = rows)))
  factor(object$forest$arms[arms + 1], object$forest$arms)
}
