# Here `d` also has covariates x1, x2, ... and perhaps a stratum.

covariate_matrix <- function(d) stats::model.matrix(~., d[grep("^x", names(d))])[, -1, drop = FALSE]

cox_regression <- function(d) {
  strata <- survival::strata
  d$y <- response(d)
  formula <- stats::reformulate(c(grep("^x", names(d), value = TRUE), if (!is.null(d$stratum)) "strata(stratum)"), "y")
  design <- list(weights = d$weight, cluster = if (is_robust(d)) units_of(d))
  settings <- list(formula, d, x = TRUE, eps = 1e-11, iter.max = 50)
  fit <- tryCatch(do.call(survival::coxph, c(settings, design[lengths(design) > 0])), warning = function(w) NULL)
  if (is.null(fit) || anyNA(stats::coef(fit))) {
    return(list(`Cox: a coefficient is infinite or aliased` = 1))
  }
  list(
    `Cox coefficients and errors` = unname(c(stats::coef(fit), sqrt(diag(stats::vcov(fit))))),
    `Cox log-likelihood` = fit$loglik[2],
    `Cox proportional hazards` = unname(survival::cox.zph(fit)$table[, "chisq"])
  )
}

fine_gray <- function(d) {
  time <- survival::aeqSurv(response(d))[, "time"]
  fit <- cmprsk::crr(time, d$cause, covariate_matrix(d), gtol = 1e-9, maxiter = 50)
  list(`Fine-Gray coefficients and errors` = unname(c(fit$coef, sqrt(diag(fit$var)))))
}
