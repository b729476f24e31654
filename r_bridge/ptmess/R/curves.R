# survival's names and generics for observed curves.

# One label per curve. The events of a formula have times of their own, so each event and group is a stratum.
curve_labels <- function(table) {
  if (length(unique(table$event)) < 2) return(table$group)
  paste0("event=", table$event, ifelse(table$group == "all", "", paste0(", ", table$group)))
}

# The tidy table with survival's standard error, which for Greenwood's formula is that of the log.
curve_table <- function(x) {
  table <- as.data.frame(x)
  if (from_survival(x, "curve_settings")$logse) {
    table$std_error <- ifelse(table$estimate == 0, Inf, table$std_error / table$estimate)
  }
  table
}

# A vector, or for states a matrix with a column for each.
curve_column <- function(name) function(x) {
  table <- curve_table(x)
  if (is.null(table$state)) return(table[[name]])
  matrix(table[[name]], ncol = length(unique(table$state)), dimnames = list(NULL, unique(table$state)))
}

curve_rows <- function(x) {
  table <- as.data.frame(x)
  if (is.null(table$state)) table else table[table$state == table$state[1], ]
}

curve_setting <- function(name) function(x) from_survival(x, "curve_settings")[[name]]

require_curves <- function(x, types, request) {
  type <- curve_setting("type")(x)
  if (!type %in% types) {
    refuse(request, " needs curves of type = ", paste(dQuote(types, FALSE), collapse = " or "), ", and these are \"",
           type, "\". tidy(x)$estimate has their values.")
  }
  x
}

curve_fields <- list(
  n = curve_setting("n"),
  time = function(x) curve_rows(x)$time,
  n.risk = curve_column("n_risk"),
  n.event = curve_column("n_event"),
  n.censor = curve_column("n_censor"),
  surv = function(x) curve_column("estimate")(require_curves(x, "survival", "$surv")),
  pstate = function(x) curve_column("estimate")(require_curves(x, "state", "$pstate")),
  states = function(x) unique(as.data.frame(require_curves(x, "state", "$states"))$state),
  std.err = curve_column("std_error"),
  lower = curve_column("conf_low"),
  upper = curve_column("conf_high"),
  # As in survival, one curve has none.
  strata = function(x) {
    labels <- curve_labels(curve_rows(x))
    if (length(unique(labels)) > 1) c(table(factor(labels, unique(labels))))
  },
  logse = curve_setting("logse"),
  conf.type = curve_setting("conf.type"),
  conf.int = curve_setting("conf.int")
)

# summary(km) keeps the times of events, each with the censorings since the one before.
event_rows <- function(x) {
  table <- as.data.frame(x)
  table$n_censor <- stats::ave(table$n_censor, curve_labels(table), FUN = cumsum)
  table <- table[table$n_event > 0, ]
  table$n_censor <- stats::ave(table$n_censor, curve_labels(table), FUN = function(n) diff(c(0, n)))
  table
}

# Those of summary(km), whose standard error is that of the survival itself. `rows` gives its table.
summary_fields <- function(rows) c(
  lapply(
    c(time = "time", n.risk = "n_risk", n.event = "n_event", n.censor = "n_censor", surv = "estimate",
      std.err = "std_error", lower = "conf_low", upper = "conf_high"),
    function(name) function(x) rows(x)[[name]]
  ),
  strata = function(x) {
    labels <- curve_labels(rows(x))
    if (length(unique(labels)) > 1) factor(labels, unique(labels))
  }
)

quantile.ptmess_survfit <- function(x, probs = c(0.25, 0.5, 0.75), conf.int = TRUE, ...) {
  refuse_unknown(...)
  if (!is.numeric(probs) || !length(probs) || anyNA(probs) || any(probs < 0 | probs > 1)) {
    refuse("probs must be numbers from 0 to 1.")
  }
  table <- from_survival(require_curves(x, c("survival", "incidence"), "quantile()"), "quantiles", unname(probs))
  labels <- unique(curve_labels(table))
  shaped <- function(values) {
    values <- matrix(values, length(labels), byrow = TRUE, dimnames = list(labels, format(100 * probs)))
    if (length(labels) == 1) stats::setNames(c(values), colnames(values)) else values
  }
  if (conf.int) lapply(table[c("quantile", "lower", "upper")], shaped) else shaped(table$quantile)
}

median.ptmess_survfit <- function(x, na.rm = FALSE, ...) {
  refuse_unknown(...)
  stats::quantile(x, 0.5, conf.int = FALSE)
}

nobs.ptmess_survfit <- function(object, use.fallback = FALSE, ...) {
  refuse_unknown(...)
  # Each event counts the rows anew.
  table <- unique(curve_rows(object)[intersect(c("event", "group"), names(curve_rows(object)))])
  max(rowsum(object$n, if (is.null(table$event)) rep(1, nrow(table)) else table$event))
}
