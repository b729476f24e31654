# The functions that start from a formula and a data frame.

ptmess <- function(formula, data, ..., weights = NULL, subset = NULL, cluster = NULL) {
  columns <- list(weights = substitute(weights), subset = substitute(subset), cluster = substitute(cluster))
  r_model("fit", match.call(), formula, if (!missing(data)) data, list(...), columns, parent.frame())
}

ptmess_survfit <- function(formula, data, ..., weights = NULL, id = NULL, subset = NULL, cluster = NULL,
                           conf.type = NULL, conf.int = NULL) {
  columns <- list(
    weights = substitute(weights), id = substitute(id), subset = substitute(subset), cluster = substitute(cluster)
  )
  options <- with_limits(list(...), conf.type, conf.int)
  r_model("survfit", match.call(), formula, if (!missing(data)) data, options, columns, parent.frame())
}

ptmess_coxph <- function(formula, data, ..., weights = NULL, id = NULL, subset = NULL, cluster = NULL) {
  columns <- list(
    weights = substitute(weights), id = substitute(id), subset = substitute(subset), cluster = substitute(cluster)
  )
  r_model("coxph", match.call(), formula, if (!missing(data)) data, list(...), columns, parent.frame())
}

ptmess_compare <- function(formula, data, ..., weights = NULL) {
  study("compare", formula, data, list(...), list(weights = substitute(weights)), parent.frame())
}

# It keeps R's own tables, which saveRDS and parallel workers can carry, and Python reads them at each use.
ptmess_longitudinal <- function(subjects, visits = NULL, id, time, variable = NULL, value = NULL, origin = NULL,
                                events = NULL, event = NULL, end = NULL) {
  require_frame(subjects, "subjects")
  if (!is.null(visits)) require_frame(visits, "visits")
  if (!is.null(events)) require_frame(events, "events")
  columns <- c(subjects, visits, events)
  for (k in which(names(columns) %in% c(time, end))) {
    if (inherits(columns[[k]], "difftime") && units(columns[[k]]) != "days") {
      refuse("'", names(columns)[k], "' is a difftime in ", units(columns[[k]]), ", but ptmess counts durations in days. ",
             "Convert it with as.numeric(x, units = ), in the unit of the outcomes.")
    }
  }
  arguments <- list(subjects = subjects, visits = visits, id = id, time = time, variable = variable, value = value,
                    origin = origin, events = events, event = event, end = end)
  arguments <- Filter(Negate(is.null), arguments)
  description <- reticulate::py_repr(invoke(NULL, "longitudinal", arguments))
  structure(list(arguments = arguments, description = description), class = "ptmess_longitudinal")
}

print.ptmess_longitudinal <- function(x, ...) {
  cat(x$description, "\n", sep = "")
  invisible(x)
}

ptmess_load <- function(path, ...) invoke(NULL, "load", list(path.expand(path), ...))

ptmess_call <- function(.name, ...) invoke(NULL, .name, list(...))

study <- function(name, formula, data, options, columns, caller) {
  if (!inherits(data, "ptmess_longitudinal")) require_frame(data, "data")
  given <- with_caller_variables(formula, data)
  formula <- given$formula
  data <- given$data
  labels <- read_labels(formula, data)
  if (name == "coxph") advise_on_codes(formula, data)
  table <- if (inherits(data, "ptmess_longitudinal")) data$arguments$subjects else data
  require_days(formula, table)
  # As in R's models, weights = w looks in the data first. A column goes by name, so that `.` leaves it out.
  columns <- lapply(columns, function(x) {
    if (is.name(x) && as.character(x) %in% names(table)) as.character(x) else eval(x, table, caller)
  })
  with_labels(invoke(NULL, name, c(list(formula, data), options, Filter(Negate(is.null), columns))), labels)
}

require_frame <- function(x, argument) {
  if (!is.data.frame(x)) refuse(argument, " must be a data frame, not ", class(x)[1], ".")
}

# survival counts a difftime in its own unit, and ptmess in days, so times = 52 would be ambiguous.
require_days <- function(formula, data) {
  outcomes <- if (is.character(formula)) str2lang(formula) else formula
  for (name in intersect(all.vars(if (length(outcomes) == 3) outcomes[[2]]), names(data))) {
    if (inherits(data[[name]], "difftime") && units(data[[name]]) != "days") {
      refuse("'", name, "' is a difftime in ", units(data[[name]]), ", but ptmess counts durations in days. ",
             "Convert it with as.numeric(x, units = ), in the unit that you want.")
    }
  }
}

# The arguments of coxph, with the reference that contrasts() gave a factor as its first level.
with_contrasts <- function(arguments) {
  for (data in Filter(function(x) inherits(x, "ptmess_longitudinal"), arguments)) {
    columns <- c(data$arguments$subjects, data$arguments$visits)
    if (length(coded <- names(Filter(function(x) !is.null(attr(x, "contrasts")), columns)))) {
      refuse("'", coded[1], "' has contrasts, which longitudinal data do not keep. Set them to NULL, and use relevel().")
    }
  }
  at <- Position(is.data.frame, arguments)
  formula <- Find(function(x) inherits(x, "formula") || is.character(x) && any(grepl("~", x)), arguments)
  if (is.na(at) || is.null(formula)) return(arguments)
  data <- arguments[[at]]
  coded <- names(Filter(function(x) !is.null(attr(x, "contrasts")), data))
  if (!length(coded)) return(arguments)
  terms <- stats::terms(stats::as.formula(formula), data = data)
  variables <- as.list(attr(terms, "variables"))[-1][rowSums(as.matrix(attr(terms, "factors"))) > 0]
  # As in R, only a factor that stands by itself keeps its contrasts.
  for (name in intersect(coded, as.character(Filter(is.name, variables)))) {
    x <- data[[name]]
    first <- reference_of(x, name)
    if (first > 1 && name %in% unlist(lapply(Filter(is.call, variables), all.vars))) {
      refuse("'", name, "' has contrasts and is also part of an expression. Give the expression a column of its own.")
    }
    arguments[[at]][[name]] <- factor(x, levels(x)[union(first, seq_len(nlevels(x)))], exclude = if (!anyNA(levels(x))) NA)
  }
  arguments
}

reference_of <- function(x, name) {
  coding <- as.matrix(stats::contrasts(x))
  first <- which(rowSums(coding != 0) == 0)
  is_square <- length(first) == 1 && ncol(coding) == nlevels(x) - 1
  if (!is_square || any(coding[-first, ] != diag(ncol(coding)))) {
    refuse(
      "The contrasts of '", name, "' do not compare each level with one reference, as contr.treatment and contr.SAS ",
      "do. Set them to NULL, or put the columns of model.matrix(~ ", name, ") in the data and the formula."
    )
  }
  first
}
