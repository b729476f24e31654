# tidy() and glance() in broom's names and scales. as.data.frame() gives Python's table.

broom_names <- c(
  std_error = "std.error", p_value = "p.value", conf_low = "conf.low", conf_high = "conf.high",
  p_adjusted = "adj.p.value", n_risk = "n.risk", n_event = "n.event", n_censor = "n.censor"
)

as_broom <- function(table, conf.int = TRUE) {
  known <- names(table) %in% names(broom_names)
  names(table)[known] <- broom_names[names(table)[known]]
  if (!conf.int) table[c("conf.low", "conf.high")] <- NULL
  table
}

# Tables of pooled or subgroup hazard ratios have the log as the estimate, and limits for the ratio.
tidy.ptmess_result <- function(x, ..., conf.int = TRUE, exponentiate = FALSE) {
  table <- as.data.frame(x, ...)
  limits <- c("conf_low", "conf_high")
  if (all(c("estimate", "hazard_ratio") %in% names(table))) {
    if (exponentiate) table$estimate <- table$hazard_ratio else table[limits] <- log(table[limits])
    table$hazard_ratio <- NULL
  } else if (exponentiate) {
    refuse("exponentiate = TRUE is for log hazard ratios, and this table has none.")
  }
  as_broom(table, conf.int)
}

# mice passes effects and parametric to every model. All terms here are fixed and parametric.
tidy.ptmess_coxph <- function(x, exponentiate = FALSE, conf.int = FALSE, conf.level = NULL, ...,
                              effects = "fixed", parametric = TRUE) {
  refuse_unknown(...)
  choose_one(effects, "fixed")
  if (!isTRUE(parametric)) refuse("Every term of a Cox model is parametric.")
  table <- coefficient_table(x, conf.level)
  layout <- from_survival(x, "layout")
  ratios <- c("estimate", "conf_low", "conf_high")
  if (exponentiate) table[ratios] <- exp(table[ratios])
  table$robust.se <- table$std_error
  columns <- c(
    "term", "estimate", "std_error", if (layout$is_robust) "robust.se", "statistic", "p_value", "conf_low", "conf_high",
    if (length(layout$events) > 1) "event"
  )
  as_broom(table[columns], conf.int)
}

tidy.ptmess_survfit <- function(x, conf.int = TRUE, ...) {
  refuse_unknown(...)
  table <- curve_table(x)
  if (length(unique(table$group)) > 1) table$strata <- table$group
  if (length(unique(table$event)) < 2) table$event <- NULL
  columns <- c("time", "n_risk", "n_event", "n_censor", "estimate", "std_error", "conf_high", "conf_low")
  as_broom(table[intersect(c(columns, "state", "strata", "event"), names(table))], conf.int)
}

glance.ptmess_coxph <- function(x, ...) {
  refuse_unknown(...)
  table <- from_survival(x, "glance")
  if (nrow(table) > 1) table$event <- from_survival(x, "layout")$events
  table
}

# A row per curve, where broom takes only one.
glance.ptmess_survfit <- function(x, ...) {
  refuse_unknown(...)
  medians <- as.data.frame(require_curves(x, c("survival", "incidence"), "glance()")$median())
  means <- as.data.frame(x$rmst())
  table <- data.frame(
    records = x$n, events = medians$n_event, rmean = means$estimate, rmean.std.error = means$std_error,
    median = medians$estimate, conf.low = medians$conf_low, conf.high = medians$conf_high, nobs = x$n
  )
  if (nrow(table) > 1) table$strata <- curve_labels(medians)
  table
}

glance.ptmess <- function(x, ...) {
  refuse_unknown(...)
  table <- as.data.frame(x)
  data.frame(
    n = table$n, nevent = table$n_event, concordance = table$concordance, std.error.concordance = table$std_error,
    nobs = stats::nobs(x), event = table$event
  )
}
