# Each group against the first, from survfit's estimates and standard errors at the time d$at.

# `measure` gives one group's estimate and standard error.
against_first <- function(d, status, measure) {
  d$y <- survival::aeqSurv(response(d, status))
  values <- vapply(split(d, d$group), function(part) or_missing(measure(part)) + c(0, 0), c(0, 0))
  # Groups that share a cluster are not independent, and survfit gives no covariance between curves.
  if (!is.null(d$cluster) && any(rowSums(table(d$cluster, d$group) > 0) > 1)) values[2, ] <- NA
  first <- values[, 1]
  as.vector(apply(values[, -1, drop = FALSE], 2, function(x) {
    centre <- c(x[1] - first[1], log(x[1] / first[1]))
    error <- sqrt(c(x[2]^2 + first[2]^2, (x[2] / x[1])^2 + (first[2] / first[1])^2))
    error[which(error < 1e-12)] <- NA
    limits <- cbind(centre, centre - stats::qnorm(0.975) * error, centre + stats::qnorm(0.975) * error)
    limits[2, ] <- exp(limits[2, ])
    c(limits, 2 * stats::pnorm(-abs(centre) / error))
  }))
}

survival_contrasts <- function(d) {
  at <- d$at[1]
  value <- function(part) unlist(summary(curve_of(part, "log", is_robust(part)), times = at)[c("surv", "std.err")])
  mean <- function(part) {
    table <- summary(curve_of(part, "log", is_robust(part)), rmean = at)$table
    c(table[["rmean"]], if (is_robust(part)) robust_mean_error(part, at) else table[["se(rmean)"]])
  }
  list(
    `survival contrast` = against_first(d, d$status, value),
    `restricted mean contrast` = against_first(d, d$status, mean)
  )
}

incidence_contrasts <- function(d) {
  value <- function(part) {
    found <- summary(curve_of(part, "log", TRUE), times = d$at[1])
    c(found$pstate[, 2], if (is.null(d$cluster) || heeds_clusters()) found$std.err[, 2] else NA)
  }
  list(`incidence contrast` = against_first(d, factor(d$cause, 0:2), value))
}
