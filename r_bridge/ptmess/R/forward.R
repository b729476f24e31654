# The bodies of the functions in generated.R. They pass on only the arguments that were given, so defaults are Python's.

given_names <- function(frame, definition) {
  Filter(function(name) !eval(call("missing", as.name(name)), frame), setdiff(names(formals(definition)), "..."))
}

call_function <- function(name) {
  frame <- parent.frame()
  invoke(NULL, name, values_of(given_names(frame, sys.function(sys.parent())), frame))
}

call_with_formula <- function(name) {
  frame <- parent.frame()
  given <- setdiff(given_names(frame, sys.function(sys.parent())), c("formula", "data"))
  unquoted <- intersect(given, c("weights", "id"))
  columns <- sapply(unquoted, function(x) do.call(substitute, list(as.name(x), frame)), simplify = FALSE)
  options <- values_of(setdiff(given, unquoted), frame)
  value <- study(name, get("formula", frame), get("data", frame), options, columns, parent.frame(2))
  if (name == "model_frame") fields_of(value) else value
}

call_method <- function(name) {
  frame <- parent.frame()
  x <- require_member(get("x", frame), name)
  arguments <- values_of(setdiff(given_names(frame, sys.function(sys.parent())), "x"), frame)
  member <- do.call("$", list(x, name))
  if (is.function(member)) do.call(member, arguments, quote = TRUE) else member
}

values_of <- function(names, frame) c(sapply(names, get, envir = frame, simplify = FALSE), eval(quote(list(...)), frame))

require_member <- function(x, name) {
  if (!inherits(x, "ptmess_result")) refuse("ptmess_", name, "() takes a result of ptmess, not ", class(x)[1], ".")
  members <- ask("members", object_of(x))
  if (!name %in% members) {
    usable <- intersect(paste0("ptmess_", members), getNamespaceExports("ptmess"))
    refuse("ptmess_", name, "() does not take this kind of result. These do: ", toString(usable), ".")
  }
  x
}

fields_of <- function(object) sapply(ask("members", object), function(x) unpack(ask("member", object, x)), simplify = FALSE)

# A named list, as mice's complete(imputed, "all") gives, would reach Python as a dict.
ptmess_pool <- function(results) {
  if (inherits(results, "mira")) results <- results$analyses
  invoke(NULL, "pool", list(if (inherits(results, "ptmess_result")) results else unname(results)))
}

ptmess_to_bytes <- function(x) as.raw(invoke(require_member(x, "to_bytes"), "to_bytes"))

ptmess_app <- function(x, title = NULL, labels = NULL, time_unit = NULL, horizon = NULL, host = "127.0.0.1", port = 0,
                       launch.browser = interactive()) {
  app <- invoke(require_member(x, "app"), "app", list(title = title, labels = labels, time_unit = time_unit, horizon = horizon))
  listener <- tryCatch(
    reticulate::import("socket")$create_server(reticulate::tuple(host, as.integer(port))),
    error = function(error) refuse("Cannot listen on ", host, ":", port, ". Choose another port = or host =.")
  )
  on.exit(listener$close())
  address <- paste0("http://", host, ":", listener$getsockname()[[2]])
  message("Serving on ", address, ". Interrupt R to stop.")
  if (launch.browser) utils::browseURL(address)
  uvicorn <- reticulate::import("uvicorn")
  server <- uvicorn$Server(uvicorn$Config(app, log_level = "warning"))
  tryCatch(server$run(list(listener)), interrupt = function(condition) NULL)
  invisible()
}
