# The arguments that R's models share: subset, cluster, and data that are left out.

# `columns` has the unevaluated weights, id, subset and cluster.
r_model <- function(name, call, formula, data, options, columns, caller) {
  given <- formula
  subset <- columns$subset
  cluster <- columns$cluster
  columns[c("subset", "cluster")] <- NULL
  if (is.null(data) || !is.null(c(subset, cluster))) {
    # R evaluates parts of the formula here, which it must never do to text.
    if (!inherits(formula, "formula")) refuse("With subset = or cluster =, or without data, give a formula, not text.")
    if (is.null(data)) data <- variables_of(formula)
  }
  constants <- local_constants(given, data)
  if (!is.null(cluster)) {
    if (!is.name(cluster) || is.data.frame(data) && !as.character(cluster) %in% names(data)) {
      require_frame(data, "With cluster = as an expression, data")
      value <- eval(cluster, data, caller)
      is_name <- is.character(value) && length(value) == 1
      if (!is_name && length(value) != nrow(data)) refuse("cluster needs a value for each row.")
      if (!is_name) data$.cluster <- value
      cluster <- as.name(if (is_name) value else ".cluster")
    }
    formula[[3]] <- call("+", formula[[3]], call("cluster", cluster))
  }
  if (!is.null(subset)) {
    require_frame(data, "With subset =, data")
    rows <- chosen_rows(eval(subset, data, caller), nrow(data))
    columns <- lapply(columns, function(x) {
      if (is.name(x) && as.character(x) %in% names(data)) return(x)
      value <- eval(x, data, caller)
      if (length(value) == nrow(data)) value[rows] else value
    })
    whole <- with_caller_variables(formula, data)
    formula <- whole$formula
    formula[[length(formula)]] <- with_summaries(formula[[length(formula)]], whole$data)
    data <- take_rows(whole$data, rows)
  }
  with_call(study(name, formula, data, options, columns, caller), call, given, constants)
}

# What update() needs of the function that wrote the formula. Its vectors are rows of data, and are not kept.
local_constants <- function(formula, data) {
  if (!inherits(formula, "formula") || identical(environment(formula), globalenv())) return(NULL)
  n <- nrow(if (inherits(data, "ptmess_longitudinal")) data$arguments$subjects else data)
  Filter(function(x) isTRUE(NROW(x) < n), vectors_around(setdiff(all.vars(formula), variable_names(data)), formula))
}

vectors_around <- function(names, formula) {
  found <- mget(names, environment(formula), ifnotfound = list(NULL), inherits = TRUE)
  Filter(function(x) !is.null(x) && is.atomic(x), found)
}

# As in with(imputations, ptmess_coxph(...)), where the columns stand around the formula.
variables_of <- function(formula) {
  values <- vectors_around(all.vars(formula), formula)
  if (!length(values) || "." %in% all.vars(formula)) refuse("Give data =, a data frame with the formula's variables.")
  list2DF(values[lengths(values) == max(lengths(values))])
}

# As in R, median(age) is that of all rows, whatever the subset.
with_summaries <- function(x, data) {
  if (is_call_to(x, c("mean", "median", "quantile", "sd", "min", "max"))) {
    value <- tryCatch(eval(x, data, asNamespace("stats")), error = function(error) NA)
    if (!anyNA(value)) return(literal(value, x))
  }
  for (k in seq_along(x)[-1]) if (is.call(x[[k]])) x[[k]] <- with_summaries(x[[k]], data)
  x
}

chosen_rows <- function(subset, n) {
  if (is.logical(subset) && length(subset) == n) return(which(subset))
  if (!is.numeric(subset) || anyNA(subset) || any(abs(subset) > n) || (any(subset < 0) && any(subset > 0))) {
    refuse("subset must be TRUE or FALSE for each of the ", n, " rows, or row numbers.")
  }
  seq_len(n)[subset]
}

# R's own indexing drops a column's labels, unless haven is loaded.
take_rows <- function(data, rows) {
  taken <- data[rows, , drop = FALSE]
  for (k in seq_along(data)) {
    for (name in c("label", "labels")) attr(taken[[k]], name) <- attr(data[[k]], name, exact = TRUE)
  }
  taken
}

# survival's names for Python's arguments.
with_limits <- function(options, conf.type, conf.int) {
  c(options, Filter(Negate(is.null), list(conf_type = conf.type, conf_level = conf.int)))
}
