# Calls into Python, whose half is ptmess/_r/reticulate.py.

session <- new.env()

refuse <- function(...) stop(errorCondition(paste0(...), class = "ptmess_error"))

python <- function() {
  if (is.null(session$module)) {
    source <- chosen_source()
    if (!identical(source, "") && !reticulate::py_available()) require_python(source)
    session$module <- tryCatch(reticulate::import("ptmess._r.reticulate"), error = function(error) {
      refuse("The Python package ptmess could not be loaded. ", setup_advice(), "\n", conditionMessage(error))
    })
  }
  session$module
}

ask <- function(job, ...) {
  arguments <- list(job, ...)
  answer <- do.call(python()$answer, arguments)
  for (said in answer[["conditions"]]) if (said$is_advice) advise(said$text) else caution(said$text)
  if (!is.null(answer[["error"]])) refuse(answer[["error"]])
  answer[["value"]]
}

# Calls a method of the result `owner`, or with NULL a function of the Python package.
invoke <- function(owner, name, arguments = list()) {
  if (is.null(owner) && name == "coxph") arguments <- with_contrasts(arguments)
  is_named <- nzchar(names_of(arguments))
  target <- if (!is.null(owner)) object_of(owner)
  positional <- pack(unname(arguments[!is_named]))
  labels <- labels_of(owner)
  with_labels(unpack(ask("call", target, name, positional, pack_named(arguments[is_named]), labels)), labels)
}

names_of <- function(x) if (is.null(names(x))) character(length(x)) else names(x)

# R has no hook on saveRDS, so a result carries its bytes from the start.
new_result <- function(value) {
  live <- new.env(parent = emptyenv())
  live$object <- value$object
  structure(list(stored = value$stored, live = live), class = c(value$class, "ptmess_result"))
}

# After readRDS, or in another process, the pointer to Python is null.
object_of <- function(result) {
  live <- .subset2(result, "live")
  python()
  if (reticulate::py_is_null_xptr(live$object)) live$object <- ask("restore", .subset2(result, "stored"))
  live$object
}
