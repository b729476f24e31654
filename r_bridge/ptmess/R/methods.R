# Methods for every result, and then those for a fit.

`$.ptmess_result` <- function(x, name) {
  if (name == "call") return(.subset2(x, "call"))
  if (name == "plot") return(function(...) plot(x, ...))
  if (name == "save" && inherits(x, "ptmess")) return(function(path) invisible(invoke(x, name, list(path.expand(path)))))
  member <- ask("member", object_of(x), name)
  if (member$kind == "method") function(...) invoke(x, name, list(...)) else unpack(member)
}

.DollarNames.ptmess_result <- function(x, pattern = "") grep(pattern, ask("members", object_of(x)), value = TRUE)

print.ptmess_result <- function(x, ...) {
  writeLines(invoke(x, "__repr__"))
  invisible(x)
}

summary.ptmess_result <- function(object, ...) object

# Callers of broom's generic ask for limits, which our tables always have.
tidy.ptmess_result <- function(x, ..., conf.int = TRUE) invoke(x, "tidy", list(...))

as.data.frame.ptmess_result <- function(x, row.names = NULL, optional = FALSE, ...) tidy(x)

plot.ptmess_result <- function(x, ..., file = NULL) {
  drawn <- ask("draw", object_of(x), pack_named(list(...)), if (!is.null(file)) path.expand(file))
  if (is.null(file)) {
    image <- structure(as.integer(drawn$pixels), dim = c(drawn$height, drawn$width), class = "nativeRaster")
    old <- graphics::par(mar = rep(0, 4))
    on.exit(graphics::par(old))
    graphics::plot.new()
    graphics::plot.window(c(0, drawn$width), c(0, drawn$height), xaxs = "i", yaxs = "i", asp = 1)
    graphics::rasterImage(image, 0, 0, drawn$width, drawn$height)
  }
  invisible(x)
}

summary.ptmess <- function(object, ...) invoke(object, "summary", list(...))

predict.ptmess <- function(object, newdata = NULL, type = "risk", times = NULL, landmark = NULL, history = NULL, ...) {
  if (!is.null(newdata)) require_frame(newdata, "newdata")
  invoke(object, "predict", list(newdata, type = type, times = times, landmark = landmark, history = history, ...))
}

predictRisk.ptmess <- function(object, newdata, times, cause = NULL, event = cause, landmark = NULL, history = NULL, ...) {
  predicted <- predict(object, newdata, "incidence", times, landmark, history)
  events <- attr(predicted, "ptmess_outputs")$names
  unname(as.matrix(predicted[events == choose_event(event, unique(events))]))
}

# Score passes its cause as the status codes it: by name, or by a number that is taken as a position.
choose_event <- function(event, events) {
  if (is.null(event) && length(events) == 1) return(events)
  positions <- if (!any(grepl("^[0-9]+$", events))) seq_along(events)
  found <- c(events, events)[match(as.character(event), c(events, positions))]
  if (length(found) != 1 || is.na(found)) {
    refuse(
      "Say which event to predict: one of ", toString(shQuote(events)), ". Give cause =, or in Score, ",
      "predictRisk.args = list(ptmess = list(event = ", shQuote(events[1]), "))."
    )
  }
  found
}
