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
