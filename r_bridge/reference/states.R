# Stays in states, from the records alone, and the multi-state Aalen-Johansen curves.

# `subjects` has group and the design. `events` has a row per event with its window. `relations` has the columns j, k
# and composite: the event k cannot follow j, or is a composite that holds it. `...` are the events' tables.
# A state is the sum of 2^(k - 1) over the events k that have happened.
stays_of <- function(subjects, events, relations, ...) {
  records <- list(...)
  ks <- seq_along(records)
  rules <- relations[relations$composite == 0, ]
  parts <- relations[relations$composite == 1, ]
  rivals <- lapply(ks, function(k) rules$j[rules$k == k])
  firsts <- lapply(ks, function(k) first_cause(records[[k]], records[rivals[[k]]], events$window[k]))
  time <- sapply(firsts, `[[`, "time")
  happened <- sapply(firsts, function(first) first$cause %in% 1)
  entry <- sapply(records, function(own) if (is.null(own$entry)) rep(-1, nrow(own)) else own$entry)
  weight <- given <- if (is.null(subjects$weight)) rep(1, nrow(subjects)) else subjects$weight

  for (r in seq_len(nrow(rules))) {
    j <- rules$j[r]
    k <- rules$k[r]
    both <- happened[, j] & happened[, k]
    time[both, k] <- pmin(time[both, j], time[both, k])
    weight <- pmax(weight, given * stand_in_factor(firsts[[k]], records[rivals[[k]]]))
    # An event shows that its rival, if unrecorded, had not happened by then.
    shown <- happened[, k] & is.na(records[[j]]$time)
    time[shown, j] <- pmax(time[shown, j], time[shown, k], na.rm = TRUE)
    entry[shown, j] <- entry[shown, k]
  }
  for (r in seq_len(nrow(parts))) {
    both <- happened[, parts$j[r]] & happened[, parts$k[r]]
    time[both, parts$k[r]] <- pmin(time[both, parts$j[r]], time[both, parts$k[r]])
  }
  known <- !is.na(time)
  time[known] <- survival::aeqSurv(Surv(time[known]))[, 1]

  course <- function(i) {
    had <- rep(FALSE, length(ks))
    start <- max(entry[i, ])
    stays <- NULL
    repeat {
      open <- !had & !vapply(rivals, function(js) any(had[js]), NA)
      if (!any(open) || anyNA(time[i, open])) return(stays)
      end <- min(time[i, open])
      now <- open & happened[i, ] & time[i, ] == end
      now[parts$k[now[parts$j]]] <- TRUE
      if (isTRUE(later(end, start))) stays <- rbind(stays, c(i, start, end, sum(2^(ks - 1)[had]), sum(2^(ks - 1)[had | now])))
      if (!any(now)) return(stays)
      had <- had | now
      start <- max(start, end)
    }
  }
  d <- as.data.frame(do.call(rbind, lapply(which(!is.na(subjects$group)), course)))
  names(d) <- c("id", "entry", "time", "from", "to")
  is_final <- function(state) all(vapply(ks, function(k) bitwAnd(state, sum(2^(c(k, rivals[[k]]) - 1))) > 0, NA))
  reached <- unique(d$to)
  d$final <- as.numeric(d$to %in% Filter(is_final, reached))
  cbind(d, weight = weight[d$id], group = subjects$group[d$id], cluster = units_of(subjects)[d$id])
}

# The stays after a landmark. A first stay carries each subject to its state then, so that R counts that uncertainty.
from_landmark <- function(d, landmark) {
  d <- d[later(d$time, landmark), ]
  first <- d[!duplicated(d$id), ]
  present <- first[!later(first$entry, landmark), ]
  d <- d[d$id %in% c(present$id, first$id[first$from == 0]), ]
  d$entry[!later(d$entry, landmark)] <- landmark
  if (nrow(present)) d <- rbind(transform(present, entry = -1, time = landmark, to = from, from = 0, final = 0), d)
  d[order(d$id, d$time), ]
}

state_curves <- function(d, settings) {
  if (!is.na(settings$landmark)) d <- from_landmark(d, settings$landmark)
  # Fewer events first, and then in the order of the formula.
  states <- unique(c(0, d$from, d$to))
  bits <- sapply(states, function(state) as.integer(intToBits(state)))
  states <- states[order(colSums(bits), -colSums(bits / 2^(1:32)))]
  final <- states %in% d$to[d$final == 1]
  origin <- max(0, settings$landmark, na.rm = TRUE)
  status <- factor(ifelse(d$to == d$from, -1, d$to), c(-1, states))
  values <- per_group(d, status, function(d, last) one_state_curve(d, states, final, origin))
  if (anyDuplicated(d$cluster[!duplicated(d$id)]) && !heeds_clusters()) values[!grepl("std_error", names(values))] else values
}

one_state_curve <- function(d, states, final, origin) {
  entry <- d$y[, 1]
  exit <- d$y[, 2]
  time <- sort(unique(exit))
  p <- error <- area_error <- matrix(0, length(time), length(states))
  p[, 1] <- 1
  # A multi-state survfit fails without any event.
  if (any(d$to != d$from)) {
    arguments <- list(y ~ 1, data = d, weights = d$weight, id = d$id, cluster = d$cluster, istate = factor(d$from, states))
    fit <- do.call(survival::survfit, c(arguments, list(p0 = as.numeric(states == 0), timefix = FALSE)))
    # R leaves out the times at which a subject's stay is only cut in two.
    rows <- findInterval(time, fit$time) + 1
    columns <- match(states, fit$states)
    p <- rbind(p[1, ], fit$pstate[, columns, drop = FALSE])[rows, , drop = FALSE]
    error <- rbind(0, fit$std.err[, columns, drop = FALSE])[rows, , drop = FALSE]
    area_error <- fit$std.auc[, columns, drop = FALSE]
  }
  area <- colSums(diff(c(origin, time)) * rbind(states == 0, p)[seq_along(time), , drop = FALSE])

  # Where ten or more should be at risk in a state and none ever is again, ptmess gives no value for what follows.
  unknown <- 0 * p
  for (k in which(states %in% d$from)) {
    last <- max(exit[d$from == states[k]])
    share <- p[match(last, time), ] * !final
    expected <- sum(entry <= last & exit > last) * share[k] / sum(share[-k])
    if (is.finite(expected) && expected >= 10) unknown[time > last, bitwAnd(states, states[k]) == states[k]] <- NA
  }
  values <- list(probability = p + unknown, `probability std_error` = error + unknown)
  values$`mean time` <- area + unknown[length(time), ]
  # Older versions of survival have no std.auc.
  if (!is.null(area_error)) values$`mean time std_error` <- area_error[nrow(area_error), ] + unknown[length(time), ]
  values
}
