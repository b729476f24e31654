# survival's generics for Cox models. Their numbers come from ptmess/_r/survival.py.

from_survival <- function(x, name, ...) unpack(ask("survival", object_of(x), name, pack(list(...))))

# With several events, survival numbers the states and names a coefficient as in age_1:2.
with_move <- function(names, events, layout) {
  if (length(layout$events) == 1) names else paste0(names, "_", layout$moves[match(events, layout$events)])
}

coefficient_table <- function(x, level = NULL) {
  table <- from_survival(x, "coefficients", level)
  table$term <- with_move(table$term, table$event, from_survival(x, "layout"))
  table
}

cox_fields <- list(
  coefficients = function(x) stats::coef(x),
  var = function(x) unname(stats::vcov(x)),
  loglik = function(x) unname(colSums(from_survival(x, "log_likelihoods")[c("null", "loglik")])),
  n = function(x) from_survival(x, "layout")$n,
  nevent = function(x) stats::nobs(x),
  residuals = function(x) stats::residuals(x),
  linear.predictors = function(x) stats::fitted(x),
  formula = function(x) stats::formula(x),
  states = function(x) from_survival(x, "layout")$states
)

# The matrices of summary(), which prints as the model does.
cox_summary_fields <- utils::modifyList(cox_fields, list(
  coefficients = function(x) {
    table <- coefficient_table(x)
    values <- with(table, cbind(estimate, exp(estimate), std_error, estimate / std_error, p_value))
    error <- if (from_survival(x, "layout")$is_robust) "robust se" else "se(coef)"
    structure(values, dimnames = list(table$term, c("coef", "exp(coef)", error, "z", "Pr(>|z|)")))
  },
  conf.int = function(x) {
    table <- coefficient_table(x)
    limits <- paste0(c("lower .", "upper ."), round(100 * from_survival(x, "layout")$level, 2))
    values <- with(table, exp(cbind(estimate, -estimate, conf_low, conf_high)))
    structure(values, dimnames = list(table$term, c("exp(coef)", "exp(-coef)", limits)))
  }
))

summary.ptmess_coxph <- function(object, ...) structure(NextMethod(), class = union("ptmess_cox_summary", class(object)))

coef.ptmess_cox_summary <- function(object, ...) {
  refuse_unknown(...)
  object$coefficients
}

coef.ptmess_coxph <- function(object, ...) {
  refuse_unknown(...)
  table <- coefficient_table(object)
  stats::setNames(table$estimate, table$term)
}

vcov.ptmess_coxph <- function(object, complete = TRUE, ...) {
  refuse_unknown(...)
  estimates <- coef.ptmess_coxph(object)
  variance <- nan_as_na(from_survival(object, "variance"))
  dimnames(variance) <- list(names(estimates), names(estimates))
  kept <- complete | !is.na(estimates)
  variance[kept, kept, drop = FALSE]
}

nan_as_na <- function(x) replace(x, is.nan(x), NA)

confint.ptmess_coxph <- function(object, parm, level = 0.95, ...) {
  refuse_unknown(...)
  table <- coefficient_table(object, level)
  limits <- cbind(table$conf_low, table$conf_high)
  tails <- format(50 * c(1 - level, 1 + level), trim = TRUE, scientific = FALSE, digits = 3)
  dimnames(limits) <- list(table$term, paste(tails, "%"))
  if (missing(parm)) return(limits)
  if (is.character(parm) && !all(parm %in% table$term)) refuse("parm must be among: ", toString(table$term), ".")
  limits[parm, , drop = FALSE]
}

# stats passes use.fallback.
nobs.ptmess_coxph <- function(object, use.fallback = FALSE, ...) {
  refuse_unknown(...)
  sum(from_survival(object, "layout")$nevent)
}

# mice asks for this, and then pools as it does survival's models.
df.residual.ptmess_coxph <- function(object, ...) {
  refuse_unknown(...)
  from_survival(object, "layout")$df
}

logLik.ptmess_coxph <- function(object, ...) {
  refuse_unknown(...)
  table <- from_survival(object, "log_likelihoods")
  structure(sum(table$loglik), df = sum(table$df), nobs = stats::nobs(object), class = "logLik")
}

anova.ptmess_coxph <- function(object, ..., test = "Chisq") {
  models <- list(object, ...)
  if (!all(vapply(models, inherits, NA, "ptmess_coxph"))) {
    refuse("anova() takes models of ptmess_coxph(), and test = \"Chisq\".")
  }
  choose_one(test, "Chisq")
  if (any(vapply(models, function(x) from_survival(x, "layout")$is_robust, NA))) {
    refuse("A likelihood ratio is no chi-square where errors are robust. Use x$anova(), which gives Wald's tests.")
  }
  layout <- from_survival(object, "layout")
  heading <- paste("Analysis of Deviance Table\n Cox model:", toString(layout$events))
  if (length(models) == 1) {
    steps <- from_survival(object, "sequence")
    heading <- c(heading, "Terms added sequentially (first to last)\n")
  } else {
    if (length(unique(lapply(models, from_survival, "fingerprint"))) > 1) {
      refuse("The models must share their rows, outcomes, strata and ties. Look for missing values.")
    }
    step <- function(x, k) cbind(event = layout$events, term = k, from_survival(x, "log_likelihoods"))
    steps <- do.call(rbind, Map(step, models, seq_along(models)))
    steps <- steps[order(match(steps$event, layout$events)), ]
    heading <- c(heading, paste0(" Model ", seq_along(models), ": ", vapply(models, terms_text, "")))
  }
  change <- function(x) replace(abs(c(NA, diff(x))), !duplicated(steps$event), NA)
  table <- data.frame(loglik = steps$loglik, Chisq = 2 * change(steps$loglik), Df = change(steps$df))
  table[["Pr(>|Chi|)"]] <- stats::pchisq(table$Chisq, table$Df, lower.tail = FALSE)
  row.names(table) <- with_move(steps$term, steps$event, layout)
  structure(table, heading = heading, class = c("anova", "data.frame"))
}

terms_text <- function(x) if (is.null(.subset2(x, "formula"))) "" else paste("~", deparse1(stats::formula(x)[[3]]))

residuals.ptmess_coxph <- function(object, type = "martingale", ...) {
  refuse_unknown(...)
  type <- choose_one(type, c("martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch"))
  parts <- from_survival(object, "residuals", type)
  if (type %in% c("martingale", "deviance")) return(per_event(object, parts))
  matrices <- lapply(parts, function(x) drop(named_matrix(x)))
  if (length(parts) == 1) matrices[[1]] else stats::setNames(matrices, from_survival(object, "layout")$moves)
}

named_matrix <- function(part, name = "values") {
  structure(nan_as_na(part[[name]]), dimnames = list(as.character(part$rows), part$columns))
}

# A vector for one event. For several, a column each, with NA in the rows that its model did not use.
per_event <- function(object, parts, name = "values") {
  if (length(parts) == 1) return(stats::setNames(nan_as_na(c(parts[[1]][[name]])), parts[[1]]$rows))
  gather <- function(field) unlist(lapply(parts, `[[`, field))
  positions <- sort(unique(gather("positions")))
  columns <- lapply(parts, function(x) nan_as_na(x[[name]])[match(positions, x$positions)])
  rows <- gather("rows")[match(positions, gather("positions"))]
  matrix(unlist(columns), length(positions), dimnames = list(rows, from_survival(object, "layout")$moves))
}

fitted.ptmess_coxph <- function(object, ...) {
  refuse_unknown(...)
  values <- stats::predict(object, reference = "sample")
  if (is.matrix(values)) values else unname(values)
}

predict.ptmess_coxph <- function(object, newdata = NULL, type = "lp", se.fit = FALSE, reference = NULL,
                                 times = NULL, landmark = NULL, history = NULL, ...) {
  refuse_unknown(...)
  linear <- c("lp", "risk", "terms")
  type <- choose_one(type, c(linear, "expected", "survival", "incidence", "rmst", "state", "state-time", "median"))
  is_linear <- type %in% linear
  is_at_own_time <- type == "expected" || (type == "survival" && is.null(times))
  if (!is_linear && (se.fit || !is.null(reference))) refuse("se.fit and reference are for lp, risk and terms.")
  if (!is_linear && !is_at_own_time) return(predict.ptmess(object, newdata, type, times, landmark, history))
  if (!is.null(c(times, landmark)) || !is.null(history)) {
    refuse("type = \"", type, "\" takes no times, landmark or history. For probabilities use \"incidence\" with times.")
  }
  if (is_at_own_time) {
    if (!is.null(newdata)) refuse("For newdata, use type = \"survival\" or \"incidence\", and give times.")
    expected <- per_event(object, from_survival(object, "residuals", "expected"))
    return(if (type == "survival") exp(-expected) else expected)
  }
  if (!is.null(newdata)) require_frame(newdata, "newdata")
  if (is.null(reference)) reference <- if (type == "terms") "sample" else "strata"
  parts <- from_survival(object, "predictors", newdata, reference, type == "terms")
  if (type == "terms" && length(parts) > 1) refuse("type = \"terms\" is for a model of one event.")
  shaped <- function(name) if (type == "terms") named_matrix(parts[[1]], name) else per_event(object, parts, name)
  fit <- if (type == "risk") exp(shaped("values")) else shaped("values")
  if (!se.fit) return(fit)
  if (type == "risk") refuse("se.fit is for the linear predictor. Use type = \"lp\", and exponentiate its limits.")
  list(fit = fit, se.fit = shaped("errors"))
}
