# Written by tests/bridge/write_r_help.py. Do not edit.

ptmess_anova <- function(x, test = "wald", ...) {
  call_method("anova")
}

ptmess_as_pandas <- function(data, ...) {
  call_function("as_pandas")
}

ptmess_at <- function(x, times, ...) {
  call_method("at")
}

ptmess_baseline <- function(x, ...) {
  call_method("baseline")
}

ptmess_by_fold <- function(x, ...) {
  call_method("by_fold")
}

ptmess_calibration <- function(x, groups = 10, type = "incidence", ...) {
  call_method("calibration")
}

ptmess_calibration_curve <- function(x, ...) {
  call_method("calibration_curve")
}

ptmess_calibration_measures <- function(x, ...) {
  call_method("calibration_measures")
}

ptmess_concordance <- function(formula, data, risk, method = "harrell", horizon = NULL,
    weights = NULL, id = NULL, ...) {
  call_with_formula("concordance")
}

ptmess_contrast <- function(x, at = NULL, rmst = NULL, ...) {
  call_method("contrast")
}

ptmess_curves <- function(x, new, type = "incidence", times = NULL, landmark = NULL,
    history = NULL, horizon = NULL, states = NULL, ...) {
  call_method("curves")
}

ptmess_encode <- function(formula, data, encoding = "expected", weights = NULL,
    id = NULL, ...) {
  call_with_formula("encode")
}

ptmess_evaluate <- function(x, new = NULL, times = NULL, landmark = NULL,
    history = NULL, horizon = NULL, weights = NULL, id = NULL, censoring = "auto",
    outcome = NULL, first_of = NULL, by = NULL, ...) {
  call_method("evaluate")
}

ptmess_explain <- function(x, new, type = "risk", times = NULL, landmark = NULL,
    history = NULL, horizon = NULL, background = NULL, random_state = 0,
    progress = TRUE, ...) {
  call_method("explain")
}

ptmess_folds <- function(x, ...) {
  call_method("folds")
}

ptmess_glance <- function(x, ...) {
  call_method("glance")
}

ptmess_gray <- function(x, rho = 0, trend = FALSE, pairwise = FALSE, adjust = "holm",
    ...) {
  call_method("gray")
}

ptmess_history_effects <- function(x, ...) {
  call_method("history_effects")
}

ptmess_importance <- function(x, new = NULL, weights = NULL, id = NULL, repeats = 1,
    random_state = 0, progress = TRUE, ...) {
  call_method("importance")
}

ptmess_integrated_brier <- function(x, ...) {
  call_method("integrated_brier")
}

ptmess_journal <- function(x, digits = NULL, ...) {
  call_method("journal")
}

ptmess_load_colon <- function(...) {
  call_function("datasets.load_colon")
}

ptmess_load_gbsg <- function(...) {
  call_function("datasets.load_gbsg")
}

ptmess_load_mgus2 <- function(...) {
  call_function("datasets.load_mgus2")
}

ptmess_load_pbcseq <- function(...) {
  call_function("datasets.load_pbcseq")
}

ptmess_load_rotterdam <- function(...) {
  call_function("datasets.load_rotterdam")
}

ptmess_logrank <- function(x, rho = 0, trend = FALSE, pairwise = FALSE, adjust = "holm",
    ...) {
  call_method("logrank")
}

ptmess_mean_count <- function(x, times, ...) {
  call_method("mean_count")
}

ptmess_median <- function(x, ...) {
  call_method("median")
}

ptmess_model_frame <- function(formula, data, weights = NULL, id = NULL,
    terminal = "auto", ...) {
  call_with_formula("model_frame")
}

ptmess_net_benefit <- function(x, thresholds = NULL, ...) {
  call_method("net_benefit")
}

ptmess_partial_dependence <- function(x, name, new = NULL, type = "risk", times = NULL,
    values = NULL, ...) {
  call_method("partial_dependence")
}

ptmess_pivot_events <- function(data, id, event, time, status, ...) {
  call_function("pivot_events")
}

ptmess_plot <- function(x, at_risk = TRUE, xlim = NULL, times = NULL, xlabel = NULL,
    ylabel = NULL, labels = NULL, p_value = FALSE, metrics = NULL, time = NULL,
    subject = NULL, markers = NULL, ...) {
  call_method("plot")
}

ptmess_predict <- function(x, new = NULL, type = "risk", times = NULL, landmark = NULL,
    history = NULL, horizon = NULL, states = NULL, ...) {
  call_method("predict")
}

ptmess_pseudo_values <- function(x, ...) {
  call_method("pseudo_values")
}

ptmess_recalibrate <- function(x, new, slopes = FALSE, weights = NULL, id = NULL, ...) {
  call_method("recalibrate")
}

ptmess_risk_groups <- function(x, new = NULL, groups = NULL, cuts = NULL, times = NULL,
    weights = NULL, id = NULL, ...) {
  call_method("risk_groups")
}

ptmess_rmst <- function(x, time = NULL, ...) {
  call_method("rmst")
}

ptmess_save <- function(x, path, ...) {
  call_method("save")
}

ptmess_score <- function(formula, data, incidence, times = NULL, cause = NULL,
    landmark = NULL, history = NULL, terminal = "auto", weights = NULL, id = NULL,
    censoring = "auto", ...) {
  call_with_formula("score")
}

ptmess_simulate_illness_death <- function(x = 2000, beta = NULL,
    alpha = c(1.2, 1.5, 1.1), kappa = c(0.08, 0.02, 0.15), theta = 0.5, follow_up = 10,
    random_state = 0, ...) {
  call_function("datasets.simulate_illness_death")
}

ptmess_simulate_synthetic <- function(n = 5000, random_state = 0, ...) {
  call_function("datasets.simulate_synthetic")
}

ptmess_standardize <- function(x, name, new = NULL, times, weights = NULL, id = NULL,
    censoring = "auto", conf_level = 0.95, ...) {
  call_method("standardize")
}

ptmess_states <- function(x, ...) {
  call_method("states")
}

ptmess_subgroups <- function(x, treatment, by, ...) {
  call_method("subgroups")
}

ptmess_summary <- function(x, ...) {
  call_method("summary")
}

ptmess_terminal <- function(x, ...) {
  call_method("terminal")
}

ptmess_tidy <- function(x, ...) {
  call_method("tidy")
}

ptmess_to_html <- function(x, ...) {
  call_method("to_html")
}

ptmess_to_latex <- function(x, ...) {
  call_method("to_latex")
}

ptmess_to_markdown <- function(x, ...) {
  call_method("to_markdown")
}

ptmess_track <- function(x, new, horizon, history = NULL, ...) {
  call_method("track")
}

ptmess_transitions <- function(x, ...) {
  call_method("transitions")
}

ptmess_vcov <- function(x, event = NULL, ...) {
  call_method("vcov")
}

ptmess_versus <- function(x, other, ...) {
  call_method("versus")
}

ptmess_with_intervals <- function(x, progress = TRUE, ...) {
  call_method("with_intervals")
}

ptmess_zph <- function(x, transform = "km", ...) {
  call_method("zph")
}
