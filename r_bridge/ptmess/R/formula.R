# The caller's variables in a formula. Constants are written into it, so that predictions and saved models keep them.

TERM_OPERATORS <- c("+", "-", "*", "/", ":", "^", "(")
ACCESSORS <- c("$", "@", "[", "[[")
# The arguments that take a short vector, even if it happens to be as long as the data.
VECTOR_ARGUMENTS <- c("breaks", "knots", "Boundary.knots", "parms", "levels", "labels", "probs")

is_call_to <- function(x, functions) is.call(x) && is.name(x[[1]]) && as.character(x[[1]]) %in% functions

columns_of <- function(data) {
  if (!inherits(data, "ptmess_longitudinal")) return(as.list(data))
  c(data$arguments$subjects, data$arguments$visits)
}

# A long table of measurements names its markers in a column.
variable_names <- function(data) {
  columns <- columns_of(data)
  variable <- if (inherits(data, "ptmess_longitudinal")) data$arguments[["variable"]]
  c(names(columns), if (!is.null(variable)) as.character(unique(columns[[variable]])))
}

# The formula and the data, with a column for each vector of the caller's. As in R, the data's columns come first.
with_caller_variables <- function(formula, data) {
  known <- c(".", variable_names(data))
  if (!inherits(formula, "formula") || all(all.vars(formula) %in% known)) return(list(formula = formula, data = data))
  is_longitudinal <- inherits(data, "ptmess_longitudinal")
  table <- if (is_longitudinal) data$arguments$subjects else data
  scope <- list2env(list(known = known, n = nrow(table), caller = environment(formula), added = list()))
  for (side in seq_along(formula)[-1]) formula[[side]] <- resolved(formula[[side]], "term", scope)
  for (name in names(scope$added)) table[[name]] <- scope$added[[name]]
  if (length(scope$added) && "." %in% all.vars(formula)) {
    # `.` stands for the data's own columns.
    dot <- call("(", Reduce(function(x, name) call("-", x, as.name(name)), names(scope$added), quote(.)))
    formula[[length(formula)]] <- do.call(substitute, list(formula[[length(formula)]], list(. = dot)))
  }
  if (is_longitudinal) data$arguments$subjects <- table else data <- table
  list(formula = formula, data = data)
}

# `place` is "term", "expression", or "constant" where only fixed values may stand.
resolved <- function(x, place, scope) {
  used <- variables_in(x)
  if (all(used %in% scope$known) || is_call_to(x, c("First", "Recur"))) return(x)
  is_variable <- is.name(x) || is_call_to(x, ACCESSORS)
  is_callers <- !any(used %in% scope$known) && all(vapply(used, is_defined, NA, scope$caller))
  if (is_callers && is_variable) return(caller_variable(x, place, scope))
  if (is_variable) return(x)
  if (is_callers && place != "term") {
    # R works out a constant such as median(reference), and ptmess whatever has a value for each row.
    value <- tryCatch(eval(x, scope$caller), error = function(error) NULL)
    if (length(value) && is.atomic(value) && (place == "constant" || NROW(value) != scope$n)) return(literal(value, x))
  }
  for (k in seq_along(x)[-1]) {
    if (length(variables_in(x[[k]]))) x[[k]] <- resolved(x[[k]], place_of(x, k, place), scope)
  }
  x
}

place_of <- function(call, k, place) {
  is_second <- k == 3 && is_call_to(call, c("%in%", "cut", "factor", "ordered", "quantile", "rcs"))
  is_power <- k == 3 && place == "term" && is_call_to(call, "^")
  name <- names_of(call)[k]
  if (place == "constant" || is_power || name %in% VECTOR_ARGUMENTS || is_second && !nzchar(name)) return("constant")
  if (place == "term" && is_call_to(call, TERM_OPERATORS)) "term" else "expression"
}

# Unlike all.vars(), without the name after a $.
variables_in <- function(x) {
  if (!is.call(x) || !any(c("$", "@") %in% all.names(x))) return(all.vars(x))
  unique(unlist(lapply(as.list(x)[if (is_call_to(x, c("$", "@"))) 2 else -1], variables_in)))
}

# A misspelt column such as `time` must not find a function.
is_defined <- function(name, caller) exists(name, caller) && !is.function(get(name, caller))

caller_variable <- function(x, place, scope) {
  name <- if (is.name(x)) as.character(x) else deparse1(x)
  value <- tryCatch(eval(x, scope$caller), error = function(error) refuse(name, ": ", conditionMessage(error)))
  if (place != "constant" && !is.data.frame(value) && NROW(value) == scope$n && scope$n > 1) {
    scope$added[[name]] <- value
    return(as.name(name))
  }
  if (place == "term" || place == "expression" && length(value) != 1) {
    refuse("The data have no column '", name, "'. Your variable of that name is a ", class(value)[1], " of length ",
           length(value), ", but the data have ", scope$n, " rows.")
  }
  literal(value, x)
}

literal <- function(value, x) {
  if (!is.atomic(value) || !length(value) || inherits(value, "difftime")) {
    refuse("In a formula, ", deparse1(x), " must be numbers, text, dates or truth values, not ", class(value)[1], ".")
  }
  if (inherits(value, "POSIXt")) refuse("In a formula, ", deparse1(x), " must be a Date, or a date and time as text.")
  value <- if (is.factor(value) || inherits(value, "Date")) as.character(value) else as.vector(unclass(value))
  items <- lapply(value, function(item) {
    if (is.na(item)) NA else if (is.numeric(item)) signed(as.double(item)) else item
  })
  if (length(items) == 1) items[[1]] else as.call(c(quote(c), items))
}

# As a call, it gets the parentheses that it needs in (-1)^2.
signed <- function(x) if (x < 0) call("-", -x) else x
