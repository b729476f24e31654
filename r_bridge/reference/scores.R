# `risk` has a column for each of the times in `at`. `models` is a named list of such.
scored <- function(d, risk, at, ..., models = list(ours = risk), contrasts = FALSE) {
  d$time <- survival::aeqSurv(Surv(d$time, d$status))[, 1]
  # Score looks its response up by name.
  Hist <- prodlim::Hist
  formula <- if (any(d$cause == 2)) Hist(time, cause) ~ 1 else Surv(time, status) ~ 1
  suppressWarnings(riskRegression::Score(
    lapply(models, as.matrix), formula, data = d, times = at$time, cause = 1,
    cens.model = "km", conservative = FALSE, contrasts = contrasts, ...
  ))
}

# riskRegression's standard errors assume that no times are tied. The scores depend on the times only through their
# order, with events before censorings, so it gets each subject's place in that order, and the same estimates result.
scored_without_ties <- function(d, risk, at, ...) {
  time <- survival::aeqSurv(Surv(d$time, d$status))[, 1]
  d$time <- order(order(time, d$cause == 0))
  n_passed <- vapply(at$time, function(horizon) sum(!later(time, horizon)), 0)
  at$time <- n_passed + seq_along(n_passed) / (length(n_passed) + 1)
  scored(d, risk, at, ...)
}

score <- function(d, risk, at) {
  fit <- scored_without_ties(d, risk, at, summary = "ipa")
  auc <- as.data.frame(fit$AUC$score)
  brier <- as.data.frame(fit$Brier$score)
  brier <- brier[brier$model == "ours", ]
  list(AUC = auc$AUC, `AUC std_error` = auc$se, Brier = brier$Brier, `Brier std_error` = brier$se, IPA = brier$IPA)
}

integral <- function(d, risk, at) {
  brier <- as.data.frame(scored(d, risk, at, summary = "ibs", metrics = "brier", se.fit = FALSE)$Brier$score)
  list(`integrated Brier` = utils::tail(brier$IBS[brier$model == "ours"], 1))
}

paired <- function(d, risk, other, at) {
  models <- list(other = other, ours = risk)
  fit <- scored_without_ties(d, risk, at, models = models, contrasts = TRUE, null.model = FALSE)
  auc <- as.data.frame(fit$AUC$contrasts)
  brier <- as.data.frame(fit$Brier$contrasts)
  list(
    `AUC difference` = auc$delta.AUC, `AUC difference std_error` = auc$se,
    `Brier difference` = brier$delta.Brier, `Brier difference std_error` = brier$se
  )
}

pseudo_values <- function(d, at) {
  d$state <- factor(d$cause, 0:2)
  # pseudo evaluates the call again, so the data must be in it.
  fit <- do.call(survival::survfit, list(Surv(time, state) ~ 1, data = d, se.fit = FALSE, model = TRUE))
  of_event <- function(time) {
    values <- array(survival::pseudo(fit, times = time, type = "pstate"), c(nrow(d), length(fit$states)))
    values[, match("1", fit$states)]
  }
  list(`pseudo-values` = unlist(lapply(at$time, of_event), use.names = FALSE))
}
