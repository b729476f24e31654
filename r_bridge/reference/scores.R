# `risk` has a column for each of the times in `at`.
scored <- function(d, risk, at, ...) {
  d$time <- survival::aeqSurv(Surv(d$time, d$status))[, 1]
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
