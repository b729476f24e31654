# One event's competing outcomes, from the records alone. `own` is its table, and `rivals` are those of the events that
# rule it out. All have a row per subject, with NA for an unknown outcome.

# The margin is that of aeqSurv.
later <- function(a, b) a > b + sqrt(.Machine$double.eps) * pmax(b, 1)

# How far apart two records of one day can lie: a step of the coarser scale, and 2% for the conversion of units.
rounding_margin <- function(first, second) {
  step_of <- function(d) {
    times <- unique(survival::aeqSurv(Surv(stats::na.omit(c(d$time, d$entry))))[, 1])
    if (length(times) > 2) min(diff(sort(times))) else 0
  }
  duration <- function(d) if (is.null(d$entry)) d$time else d$time - d$entry
  steps <- c(step_of(first), step_of(second))
  typical <- max(stats::median(duration(first), na.rm = TRUE), stats::median(duration(second), na.rm = TRUE))
  one_short_grid <- max(steps) < 1.5 * min(steps) && 10 * max(steps) > typical
  (if (one_short_grid) 0 else max(steps)) + 0.02 * duration(first)
}

# `own` with the time at which the risk of the event ended, and the cause.
first_cause <- function(own, rivals, window) {
  own$cause <- own$status
  if (!length(rivals)) return(own)
  rival_time <- do.call(pmin, lapply(rivals, function(rival) ifelse(rival$status %in% 1, rival$time, Inf)))
  followed <- do.call(pmin, c(lapply(rivals, `[[`, "time"), na.rm = TRUE))
  rival <- data.frame(time = ifelse(is.finite(rival_time), rival_time, followed))
  if (!is.null(rivals[[1]]$entry)) rival$entry <- ifelse(is.na(followed), NA, rivals[[1]]$entry)

  # An event after its rival is ruled out, unless that is within rounding, or as rare as a slip in the records.
  happened <- own$status %in% 1
  late <- happened & is.finite(rival_time) & later(own$time, rival_time + rounding_margin(rival, own))
  if (sum(late) > max(0.1 * sum(happened), 1)) happened <- happened & !late

  # A rival competes within the window after the last check. Everyone else without the event is followed through it.
  free <- !happened & !is.na(own$time)
  reach <- if (is.finite(window)) pmin(own$time + window, max(own$time, na.rm = TRUE)) else Inf
  ruled_out <- free & is.finite(rival_time) & !later(rival_time, reach)
  if (is.finite(window)) own$time[free] <- pmax(own$time, pmin(reach, rival$time), na.rm = TRUE)[free]
  own$time[ruled_out] <- rival_time[ruled_out]
  own$cause[ruled_out] <- 2
  own$cause[free & !ruled_out] <- 0
  own
}

# Without the event and with a rival unknown, a subject may have been censored or ruled out. The other subjects
# without the event take over its weight. This is what each weight is multiplied by.
stand_in_factor <- function(first, rivals) {
  without_event <- !is.na(first$time) & !first$cause %in% 1
  stand_in <- without_event & !Reduce(`|`, lapply(rivals, function(rival) is.na(rival$time)), FALSE)
  weight <- if (is.null(first$weight)) rep(1, nrow(first)) else first$weight
  if (!any(stand_in)) return(rep(1, nrow(first)))
  ifelse(stand_in, sum(weight[without_event]) / sum(weight[stand_in]), as.numeric(!without_event))
}

# `...` are the rivals. A row that cannot be used has time NA.
competing_outcomes <- function(own, settings, ...) {
  own <- first_cause(own, list(...), settings$window)
  # Who is ruled out by the time of entry was never at risk.
  if (!is.null(own$entry)) own$time[which(!later(own$time, own$entry))] <- NA
  factor <- stand_in_factor(own, list(...))
  if (any(factor == 0)) {
    own$weight <- factor * (if (is.null(own$weight)) 1 else own$weight)
    own$time[factor == 0] <- NA
  }
  own
}
