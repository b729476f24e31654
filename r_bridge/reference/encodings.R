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
