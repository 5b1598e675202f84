# From a formula and a data frame to a fitted forest.

tauforest <- function(formula, data, treatment = NULL, family = NULL, ..., control = NULL,
                      cause = NULL, subset = NULL, weights = NULL, cluster = NULL, id = NULL,
                      strata = NULL, exposure = NULL, propensity = NULL, dose = NULL,
                      treatment_time = NULL, eligible = NULL, trial = NULL, as_is = NULL) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    fail("formula must be like outcome ~ age + sex")
  }
  if (missing(data) || !is.data.frame(data)) fail("data must be a data frame")
  data <- as.data.frame(data)
  written <- as.list(substitute(list(
    treatment = treatment, dose = dose, treatment_time = treatment_time, exposure = exposure,
    weights = weights, cluster = cluster, id = id, strata = strata, eligible = eligible,
    propensity = propensity
  )))[-1]
  roles <- read_roles(written, data, parent.frame())
  design <- read_formula(formula, data, roles$columns, written$treatment)
  outcome <- read_outcome(design$y, design$outcome, cause)
  is_trial <- !is.null(trial) || !is.null(roles$values[["treatment_time"]])

  rows <- chosen_rows(eval(substitute(subset), data, parent.frame()), nrow(data))
  needed <- c(roles$values, entry = if (is.data.frame(outcome$y)) list(outcome$y$entry))
  if (is_trial) needed$outcome <- ifelse(outcome$observed, TRUE, NA)
  rows <- complete_rows(needed[!names(needed) %in% c("treatment_time", "propensity")], rows)
  given <- lapply(roles$values, of_rows, rows, nrow(data))
  x <- lapply(design$x, of_rows, rows, nrow(data))
  y <- of_rows(outcome$y, rows, nrow(data))
  observed <- outcome$observed[rows]
  if (!all(observed)) {
    warn("The outcome is missing in ", sum(!observed), " of ", length(rows), " rows. ",
         "The other rows are weighted to stand for them too.")
  }

  arms <- read_arms(given[["treatment"]], control, is_trial)
  model <- read_family(family, y, outcome$family)
  if (is.factor(y) && model$family != "ordinal") {
    y <- droplevels(y)
    if (nlevels(y) != 2) {
      fail(design$outcome, " has ", nlevels(y), " levels. A factor must have two, or be ordered ",
           "and of the ordinal family")
    }
    design$outcome <- paste(design$outcome, "=", levels(y)[2])
    y <- y == levels(y)[2]
  }
  if (is_trial) {
    if (!is.data.frame(y)) fail("an emulated trial needs a Surv outcome")
    more <- intersect(c("id", "treatment_time", "eligible"), names(given))
    y[more] <- given[more]
  } else if (!is.null(given$eligible)) {
    fail("eligible needs a trial")
  } else if (is.null(given$cluster)) {
    given$cluster <- given$id
  } else {
    x$patient_id <- given$id # by this name the library knows whose each row is
  }

  column <- function(values, name) if (!is.null(values)) python_column(values, name)
  arguments <- list(
    X = python_frame(x, as_is),
    y = if (is.data.frame(y)) y else column(y, design$outcome),
    treatment = column(arms$treatment, "treatment"),
    control = arms$control,
    cause = outcome$cause,
    dose = column(given$dose, roles$names$dose),
    sample_weight = column(given$weights, "weights"),
    groups = column(given$cluster, "cluster"),
    strata = column(given$strata, "strata"),
    exposure = column(given$exposure, "exposure"),
    observed = if (!all(observed)) column(observed, "observed"),
    propensity = per_row(given$propensity, "propensity", length(rows)),
    trial = trial
  )
  further <- lapply(list(...), of_rows, rows, nrow(data))
  forest <- python("fit", c(Filter(Negate(is.null), arguments), model, further))
  new_forest(forest, list(
    call = match.call(), outcome = design$outcome, variables = design$variables,
    rows = rows, row_names = attr(data, "row.names")
  ))
}

# `about` says how the forest's columns and rows come from the user's, where that is known.
new_forest <- function(forest, about = list()) {
  object <- from_python(bridge()$describe(forest))
  object[names(about)] <- about
  object$bytes <- model_bytes(forest)
  object$cache <- new_cache(forest)
  structure(object, class = "tauforest")
}

# The arguments that are looked up in the data: their values, their names as they were written,
# and the columns that a dot in the formula must therefore leave out.
read_roles <- function(written, data, env) {
  roles <- list(values = list(), names = list(), columns = character())
  for (role in names(written)) {
    expression <- written[[role]]
    value <- eval(expression, data, env)
    if (is.null(value)) {
      if (is.call(expression) && identical(expression[[1]], quote(`$`))) {
        fail(role, " = ", deparse1(expression), " is NULL")
      }
      next
    }
    if (is.character(value) && length(value) == 1) {
      if (!value %in% names(data)) fail(role, ": data has no column '", value, "'")
      expression <- as.name(value)
      value <- data[[value]]
    }
    if (role != "propensity" && NROW(value) != nrow(data)) {
      fail(role, " has ", NROW(value), " values, but data has ", nrow(data), " rows")
    }
    # A covariate from which, say, weights are computed stays a covariate.
    is_defining <- role %in% c("treatment", "dose", "treatment_time", "exposure")
    copies <- names(data)[vapply(data, identical, NA, value)]
    roles$columns <- c(roles$columns, copies, if (is_defining) all.vars(expression))
    roles$values[[role]] <- without_blanks(value)
    roles$names[[role]] <- deparse1(expression, nlines = 1)
  }
  if (!any(c("treatment", "dose", "treatment_time") %in% names(roles$values))) {
    fail("name the treatment, as in treatment = arm, or give a dose or a treatment_time")
  }
  roles
}

# The outcome, the covariates, and what it takes to compute the covariates of new rows.
read_formula <- function(formula, data, taken, treatment) {
  if (is.call(formula[[3]]) && identical(formula[[3]][[1]], quote(`|`))) {
    fail("write outcome ~ covariates, and name the treatment in treatment =")
  }
  free <- data[!names(data) %in% setdiff(taken, all.vars(formula))]
  terms <- stats::terms(formula, data = free)
  variables <- as.list(attr(terms, "variables"))[-1]
  for (variable in Filter(is.call, variables[-1])) refuse_special(variable)
  frame <- withCallingHandlers(
    stats::model.frame(terms, data, na.action = stats::na.pass),
    warning = function(warning) {
      # Surv() reads 0, 1, 2 as missing, censored, dead.
      if (grepl("Invalid status", conditionMessage(warning))) {
        fail("Surv() takes an event coded 0/1, 1/2 or FALSE/TRUE. For competing events, give it ",
             "a factor whose first level is censoring")
      }
    }
  )
  if (nrow(frame) != nrow(data)) fail("the formula's variables must have a value for each row")
  is_treatment <- vapply(variables, function(variable) {
    identical(variable, treatment) || is.name(variable) && identical(deparse1(variable), treatment)
  }, NA)
  in_a_term <- if (length(attr(terms, "factors"))) rowSums(attr(terms, "factors")) > 0 else FALSE
  used <- setdiff(which(in_a_term & !is_treatment), 1)
  if (!length(used)) fail("the formula has no covariates")
  calls <- as.list(attr(attr(frame, "terms"), "predvars"))[-1][used]
  list(
    y = frame[[1]], outcome = names(frame)[1], x = as.list(frame[used]),
    variables = list(
      calls = stats::setNames(calls, names(frame)[used]),
      columns = intersect(unlist(lapply(calls, all.vars)), names(data)),
      env = environment(formula)
    )
  )
}

# These mean something to coxph() or glm(), or would ignore new rows.
refuse_special <- function(call) {
  advice <- switch(sub("^.*::", "", deparse1(call[[1]])),
    cluster = , frailty = "use the argument cluster",
    offset = "give the time at risk, not logged, as the argument exposure",
    `$` = , `[[` = , `[` = "name the column alone",
    strata = "name the column as a covariate",
    tt = , pspline = , poly = , ns = , bs = , rcs = "name the column: the forest finds its shape"
  )
  if (!is.null(advice)) fail("the formula cannot have ", deparse1(call), ": ", advice)
}

# `y` as the library takes it, the rows in which it is `observed`, and the family that suits it.
read_outcome <- function(y, name, cause) {
  states <- attr(y, "states")
  if (!is.null(cause) && !length(states)) {
    fail("cause needs Surv(time, event), with a factor whose first level is censoring as the event")
  }
  if (!inherits(y, "Surv")) {
    check_column(y, name)
    y <- without_blanks(y)
    return(list(y = y, observed = !is.na(y)))
  }
  type <- attr(y, "type")
  y <- unclass(y)
  status <- y[, "status"]
  if (type %in% c("left", "interval")) {
    if (type == "left") status <- 2 - status # as in an interval: 0 right, 1 exact, 2 left, 3 both
    lower <- ifelse(status == 2, NA_real_, y[, 1])
    upper <- ifelse(status == 0, NA_real_, ifelse(status == 3, y[, 2], y[, 1]))
    observed <- !is.na(lower) | !is.na(upper)
    return(list(y = data.frame(lower, upper), observed = observed, family = "weibull"))
  }
  times <- data.frame(time = y[, ncol(y) - 1], event = status)
  if (ncol(y) == 3) times$entry <- y[, 1]
  if (length(states)) {
    censoring <- grep("^(0|no|none|false|alive|censor.*)$", states, ignore.case = TRUE)
    if (length(censoring)) {
      fail("Surv() takes a factor's first level as censoring, which makes '", states[censoring[1]],
           "' an event. Put that level first, with relevel()")
    }
    if (length(states) > 1 || !is.null(cause)) {
      if (!isTRUE(as.character(cause) %in% states)) {
        fail("name the event of interest in cause, as one of ", toString(sQuote(states, FALSE)))
      }
      times$event <- factor(status, 0:length(states), c("censored", states))
    }
  }
  list(
    y = times, observed = !is.na(times$time) & !is.na(status), family = "cox",
    cause = if (!is.null(cause)) as.character(cause)
  )
}

read_family <- function(family, y, of_times) {
  if (is.function(family)) family <- family()
  if (inherits(family, "family")) {
    return(list(family = sub("^gaussian$", "normal", family$family), link = family$link))
  }
  if (is.null(family)) {
    is_binary <- is.factor(y) || is.character(y) || all(unlist(y) %in% c(0, 1, NA))
    family <- c(of_times, if (is.ordered(y)) "ordinal", if (is_binary) "binomial", "normal")[1]
  }
  if (!is.character(family) || length(family) != 1) fail("family must be a name such as \"cox\"")
  list(family = sub("^gaussian$", "normal", family))
}

# A factor's first level is the control. Text has no order but the alphabet's, which would make
# "Drug" the control of "Placebo", so the library asks for its control.
read_arms <- function(treatment, control, is_trial) {
  if (is.factor(treatment)) {
    treatment <- droplevels(treatment)
    control <- if (is.null(control)) levels(treatment)[1] else as.character(control)
  }
  if (is_trial && !is.null(control)) {
    if (length(unique(treatment)) != 2 || !control %in% treatment) {
      fail("an emulated trial needs two arms, of which one is the control")
    }
    return(list(treatment = treatment != control))
  }
  list(treatment = treatment, control = control)
}

chosen_rows <- function(subset, n) {
  if (is.null(subset)) return(seq_len(n))
  if (is.logical(subset) && length(subset) == n) return(which(subset))
  if (!is.numeric(subset) || anyNA(subset) || any(abs(subset) > n)) {
    fail("subset must be TRUE or FALSE for each row, or the rows' numbers")
  }
  seq_len(n)[subset]
}

# The rows in which none of the `needed` columns is missing.
complete_rows <- function(needed, rows) {
  for (name in names(needed)[lengths(needed) > 0]) {
    check_column(needed[[name]], name)
    lacking <- is.na(needed[[name]][rows])
    if (any(lacking)) {
      warn(sum(lacking), " of ", length(rows), " rows are left out: their ", name, " is missing.")
    }
    rows <- rows[!lacking]
  }
  if (!length(rows)) fail("no rows are left to fit")
  rows
}

# These rows of what has `n` rows. Anything else stays as it is.
of_rows <- function(x, rows, n) {
  if (NROW(x) != n) x else if (length(dim(x)) == 2) x[rows, , drop = FALSE] else x[rows]
}

# A value for each of `n` rows as a column, and one for each arm by its name.
per_row <- function(x, name, n) {
  if (!is.null(dim(x))) x else if (length(x) == n) python_column(x, name)
  else if (length(x) > 1) as.list(x) else x
}
