# The arguments that R's models share: subset, cluster, and data that are left out.

# `columns` has the unevaluated weights, id, subset and cluster.
r_model <- function(name, call, formula, data, options, columns, caller) {
  given <- formula
  subset <- columns$subset
  cluster <- columns$cluster
  columns[c("subset", "cluster")] <- NULL
  if (is.null(data) || !is.null(c(subset, cluster))) {
    formula <- stats::as.formula(formula, env = caller)
    if (is.null(data)) data <- variables_of(formula)
  }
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
    data <- take_rows(whole$data, rows)
  }
  with_call(study(name, formula, data, options, columns, caller), call, given)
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

chosen_rows <- function(subset, n) {
  if (is.logical(subset) && length(subset) == n) return(which(subset))
  if (!is.numeric(subset) || anyNA(subset) || any(abs(subset) > n) || (any(subset < 0) && any(subset > 0))) {
    refuse("subset must be TRUE or FALSE for each of the ", n, " rows, or row numbers.")
  }
  seq_len(n)[subset]
}

# R's own indexing drops a column's label.
take_rows <- function(data, rows) {
  taken <- data[rows, , drop = FALSE]
  for (k in seq_along(data)) attr(taken[[k]], "label") <- attr(data[[k]], "label", exact = TRUE)
  taken
}

# survival's names for Python's arguments.
with_limits <- function(options, conf.type, conf.int) {
  c(options, Filter(Negate(is.null), list(conf_type = conf.type, conf_level = conf.int)))
}
