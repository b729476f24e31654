# One event's competing outcomes, from the records alone. `own` is its table, and `...` are those of the events that
# rule it out. All have a row per subject, with NA for an unknown outcome.
# The result is `own` with the time to the first of them, and its cause. A row that cannot be used has time NA.
competing_outcomes <- function(own, ...) {
  rivals <- list(...)
  own$cause <- own$status
  if (!length(rivals)) return(own)

  # A rival competes at its own time, even if follow-up for the event stopped earlier. A recorded event always counts.
  rival_time <- do.call(pmin, lapply(rivals, function(rival) ifelse(rival$status %in% 1, rival$time, Inf)))
  ruled_out <- own$status %in% 0 & is.finite(rival_time)
  own$time[ruled_out] <- rival_time[ruled_out]
  own$cause[ruled_out] <- 2

  # Who is ruled out by the time of entry was never at risk. The margin is that of aeqSurv.
  if (!is.null(own$entry)) {
    margin <- sqrt(.Machine$double.eps) * pmax(own$entry, 1)
    own$time[which(own$time <= own$entry + margin)] <- NA
  }

  # Without the event and with a rival unknown, a subject may have been censored or ruled out.
  # The other subjects without the event take over its weight.
  without_event <- !is.na(own$time) & own$status %in% 0
  rival_unknown <- Reduce(`|`, lapply(rivals, function(rival) is.na(rival$time)))
  unclear <- without_event & rival_unknown
  stand_in <- without_event & !rival_unknown
  if (any(unclear) && any(stand_in)) {
    if (is.null(own$weight)) own$weight <- 1
    own$weight[stand_in] <- own$weight[stand_in] * sum(own$weight[without_event]) / sum(own$weight[stand_in])
    own$time[unclear] <- NA
  }
  own
}
