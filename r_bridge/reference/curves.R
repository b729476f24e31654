# Kaplan-Meier and Aalen-Johansen curves, per group.

INTERVALS <- c("log", "log-log", "plain")

# Near ties are merged over all groups, as survfit does, before each group is fitted alone.
per_group <- function(d, status, fun) {
  d$y <- survival::aeqSurv(response(d, status))
  groups <- split(d, d$group)
  # R is lazy, so the shared end is found only for a function that uses it.
  delayedAssign("last", min(max(d$y[, ncol(d$y) - 1]), vapply(groups, known_until, 0)))
  parts <- lapply(groups, fun, last)
  lapply(stats::setNames(nm = names(parts[[1]])), function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE))
}

known_until <- function(d) {
  fit <- curve_of(d, "log", FALSE)
  if (min(fit$surv) < 1e-12) Inf else max(fit$time)
}

curve_of <- function(d, type, robust) {
  arguments <- list(y ~ 1, data = d, weights = d$weight, conf.type = type, timefix = FALSE)
  if (robust) arguments <- c(arguments, list(id = seq_len(nrow(d)), cluster = units_of(d), robust = TRUE))
  fit <- suppressWarnings(do.call(survival::survfit, arguments))
  # At 0 or 1 with no uncertainty, R's limits are the estimate or NA, depending on its version and on rounding.
  p <- if (is.null(fit$pstate)) fit$surv else fit$pstate
  ended <- which((p < 1e-12 | p > 1 - 1e-12) & fit$std.err < 1e-12)
  fit$lower[ended] <- fit$upper[ended] <- p[ended]
  fit
}

intervals <- function(d, robust, column, prefix) {
  limits <- lapply(INTERVALS, function(type) {
    fit <- curve_of(d, type, robust)
    c(as.matrix(fit$lower)[, column], as.matrix(fit$upper)[, column])
  })
  stats::setNames(limits, paste0(prefix, INTERVALS, " interval"))
}

# The printed standard error takes weights for frequencies, so sum the influences instead.
robust_mean_error <- function(d, time) {
  influence <- stats::residuals(curve_of(d, "log", TRUE), times = time, type = "rmst", collapse = FALSE, weighted = TRUE)
  sqrt(sum(rowsum(influence, units_of(d))^2))
}

kaplan_meier <- function(d) per_group(d, d$status, function(d, last) {
  robust <- is_robust(d)
  fit <- curve_of(d, "log", robust)
  table <- summary(fit, rmean = last)$table
  rmean_error <- table[["se(rmean)"]]
  if (robust && any(d$status == 1)) rmean_error <- robust_mean_error(d, last)
  c(
    list(time = fit$time, survival = fit$surv),
    list(`survival std_error` = if (isTRUE(fit$logse)) fit$std.err * fit$surv else fit$std.err),
    intervals(d, robust, 1, "survival "),
    list(median = table[c("median", "0.95LCL", "0.95UCL")], `restricted mean` = c(table[["rmean"]], rmean_error))
  )
})

event_free <- function(d) per_group(d, d$cause > 0, function(d, last) {
  fit <- curve_of(d, "log", is_robust(d))
  list(`event-free` = c(fit$surv, if (isTRUE(fit$logse)) fit$std.err * fit$surv else fit$std.err))
})

# survival 3.5 ignores the clusters of a multi-state curve.
heeds_clusters <- function() {
  d <- data.frame(cluster = c(1, 1, 2, 2))
  d$y <- Surv(1:4, factor(c(1, 1, 2, 0)))
  !identical(curve_of(d, "log", TRUE)$std.err, curve_of(d["y"], "log", TRUE)$std.err)
}

aalen_johansen <- function(d) {
  values <- incidences(d)
  if (is.null(d$cluster) || heeds_clusters()) values else values["incidence"]
}

incidences <- function(d) per_group(d, factor(d$cause, 0:2), function(d, last) {
  # A multi-state survfit fails without any event, where the incidence is plainly 0.
  if (all(d$cause == 0)) {
    zeros <- 0 * unique(d$y[, ncol(d$y) - 1])
    limits <- stats::setNames(rep(list(c(zeros, zeros)), 3), paste("incidence", INTERVALS, "interval"))
    return(c(list(incidence = zeros, `incidence std_error` = zeros), limits))
  }
  fit <- curve_of(d, "log", TRUE)
  c(list(incidence = fit$pstate[, 2], `incidence std_error` = fit$std.err[, 2]), intervals(d, TRUE, 2, "incidence "))
})

turnbull <- function(d) {
  ends <- survival::Surv(d$left, d$right, type = "interval2")
  fit <- survival::survfit(ends ~ 1, weights = d$weight, se.fit = FALSE, robust = FALSE)
  list(time = fit$time, survival = fit$surv)
}
