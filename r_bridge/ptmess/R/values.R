# R's values as the plain lists that ptmess/_r/reticulate.py reads, and back.

plain <- function(x) list(kind = "plain", value = x)

pack <- function(x) {
  if (is.null(x) || inherits(x, "python.builtin.object")) return(plain(x))
  if (inherits(x, "ptmess_result")) return(plain(object_of(x)))
  if (inherits(x, "ptmess_longitudinal")) return(plain(invoke(NULL, "longitudinal", x$arguments)))
  if (inherits(x, "formula")) return(plain(utf8(deparse1(x, backtick = TRUE, control = "digits17"), "The formula")))
  if (is.data.frame(x)) return(pack_frame(x))
  if (is.numeric(x) && length(dim(x)) > 1) return(list(kind = "array", values = array(as.double(x), dim(x))))
  if (is.list(x) && !inherits(x, "POSIXlt")) {
    return(if (is.null(names(x))) list(kind = "list", items = lapply(x, pack)) else pack_dict(x))
  }
  if (!is.atomic(x) && !is.list(x)) refuse("ptmess cannot take an argument of class ", class(x)[1], ".")
  list(kind = if (length(x) == 1) "scalar" else "vector", column = pack_column(x, "An argument"))
}

pack_dict <- function(x) {
  keys <- names_of(x)
  if (!all(nzchar(keys)) || anyDuplicated(keys)) {
    refuse("Each element needs a name of its own, as in history = list(recur = 500), not: ", toString(shQuote(keys)))
  }
  list(kind = "dict", names = as.list(utf8(keys, "A name")), items = unname(lapply(x, pack)))
}

# R has no scalars, and names a vector as freely as a list, so the argument says what is meant.
pack_named <- function(arguments) {
  for (name in intersect(names(arguments), c("history", "labels", "methods", "states", "terminal", "values"))) {
    x <- arguments[[name]]
    if (is.null(x) || identical(x, "auto") || inherits(x, "python.builtin.object")) next
    x <- as.list(if (name == "values") unname(x) else x)
    if (name == "history" && is.null(names(x))) names(x) <- names_of(x)
    if (name == "terminal" && !is.null(names(x))) x <- lapply(x, function(events) as.list(unname(events)))
    arguments[[name]] <- x
  }
  pack_dict(arguments)
}

pack_frame <- function(x) {
  # Predictions go back with their events and times, unless their columns were changed.
  outputs <- attr(x, "ptmess_outputs")
  if (!identical(outputs$columns, names(x))) outputs <- NULL
  list(
    kind = "frame",
    n = nrow(x),
    names = as.list(utf8(if (is.null(outputs)) names(x) else outputs$names, "A column name")),
    times = if (!is.null(outputs)) as.list(outputs$times),
    level = outputs$level,
    columns = unname(Map(pack_column, as.list(x), sprintf("Column '%s'", names(x)))),
    rows = if (.row_names_info(x) > 0) pack_column(attr(x, "row.names"), "A row name")
  )
}

pack_column <- function(x, what) {
  column <- function(kind, values, ...) list(kind = kind, values = as.array(values), ...)
  numbers <- function(x) as.double(unclass(x))
  coded <- function(kind, codes, levels) {
    column(kind, replace(codes, is.na(codes), 0L), levels = as.list(utf8(levels, what)))
  }
  text <- function(kind, x) {
    levels <- unique(x[!is.na(x)])
    coded(kind, match(x, levels), levels)
  }
  if (inherits(x, "POSIXt")) {
    x <- as.POSIXct(x)
    zone <- c(attr(x, "tzone"), "")[1]
    if (!nzchar(zone)) zone <- suppressWarnings(Sys.timezone())
    return(column("datetime", numbers(x), zone = if (is.na(zone)) "UTC" else zone))
  }
  if (is.list(x) || length(x) != NROW(x) || NCOL(x) > 1 || is.complex(x) || is.raw(x)) {
    return(column("nested", integer(NROW(x)), holds = paste("an R", class(x)[1])))
  }
  if (is.factor(x)) {
    # addNA() makes a level, as it does in R's models.
    levels <- make.unique(replace(levels(x), is.na(levels(x)), "NA"))
    return(coded(if (is.ordered(x)) "ordered" else "factor", as.integer(unclass(x)), levels))
  }
  if (inherits(x, "Date")) return(column("date", numbers(x)))
  if (inherits(x, "difftime")) return(column("duration", as.double(x, units = "secs")))
  if (inherits(x, c("Period", "Duration", "Interval"))) return(column("duration", as.numeric(x, "seconds")))
  if (inherits(x, "integer64")) return(text("integer64", bit64::as.character.integer64(x)))
  x <- without_labels(x)
  switch(typeof(x), character = text("character", x), double = column("double", x), column(typeof(x), as.integer(x)))
}

# Labelled values are their codes, as in R's models. Codes that SPSS declares missing are NA.
without_labels <- function(x) {
  values <- as.vector(unclass(x))
  codes <- attr(x, "na_values")
  range <- attr(x, "na_range")
  if (!is.null(codes)) values[values %in% codes] <- NA
  if (!is.null(range)) values[which(values >= range[1] & values <= range[2])] <- NA
  values
}

utf8 <- function(x, what) {
  if (!all(validEnc(x)) || any(Encoding(x) == "bytes")) {
    refuse(what, " holds text in an unknown encoding. Convert it, as with iconv(x, \"latin1\", \"UTF-8\").")
  }
  enc2utf8(x)
}

unpack <- function(value) {
  switch(value$kind, plain = value[["value"]], result = new_result(value), frame = unpack_frame(value))
}

unpack_frame <- function(value) {
  table <- list2DF(stats::setNames(lapply(value$columns, unpack_column), as.character(value$names)), value$n)
  if (!is.null(value$rows)) {
    rows <- unpack_column(value$rows)
    if (!identical(rows, seq_len(value$n))) row.names(table) <- rows
  }
  if (!is.null(value$outputs)) attr(table, "ptmess_outputs") <- c(value$outputs, list(columns = names(table)))
  table
}

unpack_column <- function(column) {
  values <- as.vector(column$values)
  levels <- as.character(column$levels)
  values[if (is.null(column$levels)) is.na(values) else values == 0] <- NA
  switch(column$kind,
    double = values,
    integer = as.integer(values),
    logical = as.logical(values),
    character = levels[values],
    factor = , ordered = structure(as.integer(values), levels = levels, class = unique(c(column$kind, "factor"))),
    date = .Date(values),
    datetime = .POSIXct(values, column$zone),
    duration = .difftime(values, "days")
  )
}
