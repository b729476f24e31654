# One event's competing outcomes, from the records alone. `own` is its table, and `rivals` are those of the events that
# rule it out. All have a row per subject, with NA for an unknown outcome.

# The margin is that of aeqSurv.
later <- function(a, b) a > b + sqrt(.Machine$double.eps) * pmax(b, 1)

# How far apart two records of one day can lie. That is 0 unless the two columns were found to be on different grids.
rounding_margin <- function(first, second) {
  duration <- if (is.null(first$entry)) first$time else first$time - first$entry
  differ <- first$absolute != second$absolute | first$relative != second$relative
  differ * (first$absolute + second$absolute + (first$relative + second$relative) * duration)
}

# `own` with the time at which the risk of the event ended, and the cause.
first_cause <- function(own, rivals, window) {
  own$cause <- own$status
  if (!length(rivals)) return(own)
  rival_time <- do.call(pmin, lapply(rivals, function(rival) ifelse(rival$status %in% 1, rival$time, Inf)))
  followed <- do.call(pmin, c(lapply(rivals, `[[`, "time"), na.rm = TRUE))
  rival <- data.frame(time = ifelse(is.finite(rival_time), rival_time, followed))

  # The first event wins.
  happened <- own$status %in% 1
  for (other in rivals) {
    happened <- happened & !(other$status %in% 1 & later(own$time, other$time + rounding_margin(other, own)))
  }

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
