# Tests between groups. `d` also has a stratum, which is constant if the study has none.

strata <- survival::strata

# survdiff takes no delayed entry, but it takes each risk set as a stratum.
as_risk_sets <- function(d) {
  y <- survival::aeqSurv(response(d))
  sets <- unique(data.frame(time = y[, 2], stratum = d$stratum)[y[, 3] == 1, ])
  rows <- Map(function(t, s) which(y[, 1] < t & t <= y[, 2] & d$stratum == s), sets$time, sets$stratum)
  set <- rep(seq_along(rows), lengths(rows))
  rows <- unlist(rows)
  time <- sets$time[set]
  data.frame(time = time, status = y[rows, 2] == time & y[rows, 3] == 1, group = d$group[rows], stratum = set)
}

survdiff_of <- function(d, rho = 0) {
  if (!is.null(d$entry)) d <- as_risk_sets(d)
  survival::survdiff(Surv(time, status) ~ group + strata(stratum), d, rho = rho)
}

robust_score <- function(d, x) {
  y <- response(d)
  fit <- survival::coxph(
    y ~ x + strata(d$stratum), weights = d$weight, cluster = units_of(d), ties = "breslow", iter.max = 0
  )
  as.numeric(fit$rscore)
}

log_rank_statistic <- function(d) if (is_robust(d)) robust_score(d, factor(d$group)) else survdiff_of(d)$chisq

log_rank <- function(d) list(`log-rank statistic` = log_rank_statistic(d))

trend_statistic <- function(d) {
  if (is_robust(d)) return(robust_score(d, d$group))
  test <- survdiff_of(d)
  doses <- sort(unique(d$group))
  as.numeric((doses %*% rowSums(as.matrix(test$obs - test$exp)))^2 / (doses %*% test$var %*% doses))
}

or_missing <- function(value) tryCatch(suppressWarnings(value), error = function(e) NA_real_)

log_rank_variants <- function(d) {
  pairs <- utils::combn(sort(unique(d$group)), 2, function(two) or_missing(log_rank_statistic(d[d$group %in% two, ])))
  adjusted <- stats::p.adjust(stats::pchisq(pairs, 1, lower.tail = FALSE), "holm")
  # R gives a pair without information the statistic 0, and counts it among the tests.
  if (anyNA(pairs) || any(pairs == 0)) adjusted[] <- NA
  list(
    `log-rank, rho = 1` = if (is_robust(d) || !is.null(d$entry)) NA_real_ else or_missing(survdiff_of(d, 1)$chisq),
    `log-rank for trend` = or_missing(trend_statistic(d)),
    `log-rank by pairs` = c(pairs, adjusted)
  )
}

gray <- function(d) {
  test <- function(rho) {
    if (is_robust(d) || !is.null(d$entry) || !any(d$cause == 1)) return(c(NA_real_, NA_real_))
    time <- survival::aeqSurv(Surv(d$time, d$cause > 0))[, 1]
    found <- cmprsk::cuminc(time, d$cause, d$group, d$stratum, rho = rho)$Tests["1", c("stat", "pv")]
    if (found[1] < 0) c(NA_real_, NA_real_) else unname(found)
  }
  list(`Gray's test` = test(0), `Gray's test, rho = 1` = test(1))
}
