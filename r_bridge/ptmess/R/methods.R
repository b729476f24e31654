# Methods for every result, and then those for a fit.

`$.ptmess_result` <- function(x, name) {
  if (name == "call") return(.subset2(x, "call"))
  if (name == "plot") return(function(...) plot(x, ...))
  if (name == "save" && inherits(x, "ptmess")) return(function(path) invisible(invoke(x, name, list(path.expand(path)))))
  if (name %in% names(survival_fields(x))) return(survival_fields(x)[[name]](x))
  if (!name %in% (known <- .DollarNames(x))) refuse("This result has no $", name, ". It has: ", toString(known), ".")
  member <- ask("member", object_of(x), name)
  if (member$kind == "method") function(...) invoke(x, name, list(...)) else unpack(member)
}

# A result is no list of its numbers: R's own indexing would give NULL, or the bytes that saveRDS keeps.
`[[.ptmess_result` <- function(x, i, ...) {
  if (is.character(i) && !i %in% names(x)) `$.ptmess_result`(x, i) else NextMethod()
}

`[.ptmess_survfit` <- function(x, ...) refuse("Curves cannot be indexed. Use subset =, or the rows of tidy(x).")

.DollarNames.ptmess_result <- function(x, pattern = "") {
  grep(pattern, union(names(survival_fields(x)), ask("members", object_of(x))), value = TRUE)
}

refuse_others <- function(generic, advice, ...) {
  given <- names_of(list(...))
  given[!nzchar(given)] <- "an unnamed argument"
  if (length(given)) refuse(generic, "() of this result does not take ", toString(given), ". ", advice)
}

print.ptmess_result <- function(x, ...) {
  refuse_others("print", "Use x$journal(digits = ), or print tidy(x).", ...)
  writeLines(invoke(x, "__repr__"))
  invisible(x)
}

# Curves take times and rmean, as in survival.
summary.ptmess_result <- function(object, times = NULL, rmean = NULL, ...) {
  refuse_others("summary", "Its methods are reached with $.", ...)
  if (is.null(times) && is.null(rmean)) {
    is_survival <- inherits(object, "ptmess_survfit") && curve_setting("type")(object) == "survival"
    return(structure(object, class = union(if (is_survival) "ptmess_survival_summary", class(object))))
  }
  if (!inherits(object, "ptmess_survfit")) {
    refuse("Only the curves of ptmess_survfit() have a summary at times = or up to rmean =.")
  }
  if (!is.null(times) && !is.null(rmean)) refuse("Give times = or rmean =: each has a table of its own.")
  if (!is.null(rmean)) return(object$rmst(rmean))
  table <- object$at(times)
  if (curve_setting("type")(object) == "survival") class(table) <- c("ptmess_survival_at", class(table))
  table
}

# data.frame() passes stringsAsFactors.
as.data.frame.ptmess_result <- function(x, row.names = NULL, optional = FALSE, ..., conf.int = TRUE,
                                        stringsAsFactors = FALSE) {
  table <- as.list(invoke(x, "tidy", list(...)))
  if (!conf.int) table[c("conf_low", "conf_high")] <- NULL
  as.data.frame(table, row.names = row.names, optional = TRUE, stringsAsFactors = stringsAsFactors)
}

summary.ptmess <- function(object, ...) invoke(object, "summary", list(...))

predict.ptmess <- function(object, newdata = NULL, type = "risk", times = NULL, landmark = NULL, history = NULL, ...) {
  if (!is.null(newdata) && !inherits(newdata, "ptmess_longitudinal")) require_frame(newdata, "newdata")
  invoke(object, "predict", list(newdata, type = type, times = times, landmark = landmark, history = history, ...))
}

predictRisk.ptmess <- function(object, newdata, times, cause = NULL, event = cause, landmark = NULL, history = NULL, ...) {
  refuse_others("predictRisk", "Use predict().", ...)
  # From Score or another package, a cause is a code of its own status column, which says nothing of the fit's order.
  is_code <- missing(event) && isNamespace(topenv(parent.frame()))
  predicted <- predict(object, newdata, "incidence", times, landmark, history)
  events <- attr(predicted, "ptmess_outputs")$names
  unname(as.matrix(predicted[events == choose_event(event, unique(events), is_code)]))
}

choose_event <- function(event, events, is_code) {
  if (is.null(event) && length(events) == 1) return(events)
  is_ambiguous <- any(grepl("^[0-9]+$", events)) || (is_code && length(events) > 1)
  positions <- if (!is_ambiguous) seq_along(events)
  found <- c(events, events)[match(as.character(event), c(events, positions))]
  if (length(found) != 1 || is.na(found)) {
    refuse(
      if (length(event) == 1) paste0("The fit has no event named ", shQuote(event), ". "),
      "Say which event to predict: one of ", toString(shQuote(events)), ". Give cause =, or in Score, ",
      "predictRisk.args = list(ptmess = list(event = ", shQuote(events[1]), "))."
    )
  }
  found
}
