# R's own values for one event. Each function takes a data frame with the columns time, status (0 or 1), cause
# (0 censored, 1 the event, 2 a rival), group and risk, and optionally entry, weight and cluster.

versions <- function(packages) {
  c(R.version.string, vapply(packages, function(name) paste(name, utils::packageDescription(name)$Version), ""))
}

Surv <- survival::Surv
INTERVALS <- c("log", "log-log", "plain")

response <- function(d, status = d$status) {
  if (is.null(d$entry)) Surv(d$time, status) else Surv(d$entry, d$time, status)
}

is_robust <- function(d) !is.null(d$weight) || !is.null(d$cluster)

units_of <- function(d) if (is.null(d$cluster)) seq_len(nrow(d)) else d$cluster

# Near ties are merged over all groups, as survfit does, before each group is fitted alone.
per_group <- function(d, status, fun) {
  d$y <- survival::aeqSurv(response(d, status))
  last <- max(d$y[, ncol(d$y) - 1])
  parts <- lapply(split(d, d$group), fun, last)
  lapply(stats::setNames(nm = names(parts[[1]])), function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE))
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

kaplan_meier <- function(d) per_group(d, d$status, function(d, last) {
  robust <- is_robust(d)
  fit <- curve_of(d, "log", robust)
  table <- summary(fit, rmean = last)$table
  rmean_error <- table[["se(rmean)"]]
  if (robust && any(d$status == 1)) {
    # The printed standard error takes weights for frequencies, so sum the influences instead.
    influence <- stats::residuals(fit, times = last, type = "rmst", collapse = FALSE, weighted = TRUE)
    rmean_error <- sqrt(sum(rowsum(influence, units_of(d))^2))
  }
  c(
    list(time = fit$time, survival = fit$surv),
    list(`survival std_error` = if (isTRUE(fit$logse)) fit$std.err * fit$surv else fit$std.err),
    intervals(d, robust, 1, "survival "),
    list(median = table[c("median", "0.95LCL", "0.95UCL")], `restricted mean` = c(table[["rmean"]], rmean_error))
  )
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

# survdiff takes no delayed entry, but it takes each risk set as a stratum.
delayed_log_rank <- function(y, group) {
  times <- unique(y[y[, 3] == 1, 2])
  rows <- lapply(times, function(t) which(y[, 1] < t & t <= y[, 2]))
  set <- rep(times, lengths(rows))
  rows <- unlist(rows)
  strata <- survival::strata
  survival::survdiff(Surv(set, y[rows, 2] == set & y[rows, 3] == 1) ~ group[rows] + strata(set))$chisq
}

log_rank <- function(d) {
  y <- response(d)
  group <- factor(d$group)
  statistic <- if (is_robust(d)) {
    survival::coxph(y ~ group, weights = d$weight, cluster = units_of(d), ties = "breslow", iter.max = 0)$rscore
  } else if (is.null(d$entry)) {
    survival::survdiff(y ~ group)$chisq
  } else {
    delayed_log_rank(survival::aeqSurv(y), group)
  }
  list(`log-rank statistic` = as.numeric(statistic))
}

# Straight from the definitions, on R's Kaplan-Meier curve.
encodings <- function(d) {
  y <- survival::aeqSurv(response(d))
  fit <- survival::survfit(y ~ 1, weights = d$weight, se.fit = FALSE, timefix = FALSE)
  surv <- fit$surv
  if (any(utils::head(surv, -1) < 1e-12)) {
    hazard <- fit$n.event / fit$n.risk
    surv <- cumprod(1 - ifelse(hazard > 1 - 1e-12 & fit$time < max(fit$time), 0.5, hazard))
  }
  area <- cumsum(diff(c(0, fit$time)) * c(1, utils::head(surv, -1)))
  score <- if (max(area) > 0) 1 - area / max(area) else 0 * area
  later <- c(rev(cumsum(rev(-diff(c(1, surv)) * score))), 0)
  beyond <- function(t) ifelse(c(1, surv) > 0, later / c(1, surv), 0)[findInterval(t, fit$time) + 1]
  time <- y[, ncol(y) - 1]
  paper <- score[match(time, fit$time)]
  start <- if (is.null(d$entry)) 0 else beyond(y[, 1])
  list(`paper encoding` = paper - start, `expected encoding` = ifelse(d$status == 1, paper, beyond(time)) - start)
}

concordance <- function(d) {
  one <- function(timewt) {
    arguments <- list(response(d), d$risk, weights = d$weight, timewt = timewt, reverse = TRUE, cluster = d$cluster)
    fit <- do.call(survival::concordancefit, Filter(Negate(is.null), arguments))
    c(fit$concordance, sqrt(fit$var), fit$count / sum(fit$count))
  }
  c(list(`Harrell's C` = one("n")), if (is.null(d$entry)) list(`Uno's C` = one("n/G2")))
}

# `risk` has a column for each of the times in `at`.
scored <- function(d, risk, at, ...) {
  # Score looks its response up by name.
  Hist <- prodlim::Hist
  formula <- if (any(d$cause == 2)) Hist(time, cause) ~ 1 else Surv(time, status) ~ 1
  suppressWarnings(riskRegression::Score(
    list(ours = as.matrix(risk)), formula, data = d, times = at$time, cause = 1,
    cens.model = "km", conservative = FALSE, contrasts = FALSE, ...
  ))
}

score <- function(d, risk, at) {
  fit <- scored(d, risk, at, summary = "ipa")
  auc <- as.data.frame(fit$AUC$score)
  brier <- as.data.frame(fit$Brier$score)
  brier <- brier[brier$model == "ours", ]
  list(AUC = auc$AUC, `AUC std_error` = auc$se, Brier = brier$Brier, `Brier std_error` = brier$se, IPA = brier$IPA)
}

integral <- function(d, risk, at) {
  brier <- as.data.frame(scored(d, risk, at, summary = "ibs", metrics = "brier", se.fit = FALSE)$Brier$score)
  list(`integrated Brier` = utils::tail(brier$IBS[brier$model == "ours"], 1))
}
