# Finding data sets, and passing columns as plain vectors with a mask for NA.

is_installed <- function(package) nzchar(system.file(package = package))

# data() lists a set inside a bundle as "colon (cancer)".
dataset_items <- function(package) utils::data(package = package)$results[, "Item"]

load_dataset <- function(name, bundle, package) {
  found <- new.env()
  utils::data(list = bundle, package = package, envir = found)
  get(name, found, inherits = FALSE)
}

kind_of <- function(x) {
  if (is.null(x)) "null"
  else if (is.data.frame(x)) "frame"
  else if (length(dim(x)) > 1) "array"
  else if (is.factor(x)) "factor"
  else if (inherits(x, "Date")) "date"
  else if (inherits(x, "POSIXt")) "datetime"
  else if (inherits(x, "difftime")) "duration"
  else if (isS4(x) && inherits(x, c("Period", "Duration", "Interval"))) "duration"
  # These keep their meaning in slots or fields, so their plain values would mislead.
  else if (isS4(x) || inherits(x, "vctrs_rcrd")) class(x)[1]
  else if (inherits(x, "integer64")) "integer64"
  else typeof(x)
}

# Text that is marked as bytes, or that the locale cannot read, is taken for UTF-8. rpy2 crashes on the former.
as_utf8 <- function(x) {
  x <- as.character(x)
  mark <- Encoding(x)
  x[mark == "latin1"] <- enc2utf8(x[mark == "latin1"])
  native <- iconv(x[mark == "unknown"], "", "UTF-8")
  x[mark == "unknown"][!is.na(native)] <- native[!is.na(native)]
  Encoding(x) <- "UTF-8"
  if (!all(validUTF8(x))) {
    shown <- iconv(x[!validUTF8(x)][1], "UTF-8", "ASCII", sub = "byte")
    stop("The text '", shown, "' is not UTF-8. Convert it in R, as in iconv(x, 'latin1', 'UTF-8').", call. = FALSE)
  }
  x
}

# lubridate counts 365.25 days in a year, and a twelfth of that in a month.
seconds_of <- function(x) if (isS4(x)) lubridate::time_length(x, "second") else as.numeric(x, units = "secs")

unpack <- function(x, kind) {
  if (kind == "factor") attr(x, "levels") <- as_utf8(levels(x))
  if (anyNA(levels(x))) x <- factor(x, stats::na.omit(levels(x)))
  missing <- as.integer(is.na(x))
  values <- switch(kind,
    character = , integer64 = as_utf8(x),
    duration = seconds_of(x),
    datetime = as.numeric(as.POSIXct(x)),
    as.numeric(unclass(x))
  )
  zone <- c(attr(x, "tzone"), "")[1]
  list(values, missing, as_utf8(levels(x)), is.ordered(x), as_utf8(zone))
}

pack <- function(values, missing, kind, levels, zone) {
  values[missing == 1] <- NA
  switch(kind,
    logical = as.logical(values),
    integer = as.integer(values),
    factor = , ordered = structure(as.integer(values), levels = levels, class = unique(c(kind, "factor"))),
    date = .Date(values),
    datetime = .POSIXct(values, zone),
    duration = .difftime(values, "days"),
    values
  )
}

make_frame <- function(columns, names, n, row_names) {
  structure(columns, names = names, class = "data.frame", row.names = if (length(row_names)) row_names else seq_len(n))
}

# Row names that only number the rows are none.
row_names <- function(x) if (is.character(attr(x, "row.names"))) as_utf8(rownames(x)) else character()

element_names <- function(x) {
  names <- as_utf8(names(x))
  replace(names, is.na(names), "")
}

# An array's values, column after column. as.vector() alone would forget what these classes' numbers stand for.
cells_of <- function(x) {
  if (inherits(x, c("Date", "POSIXct", "difftime", "integer64"))) structure(x, dim = NULL) else as.vector(x)
}

# A named list of a table's columns. Matrices such as Surv(), and nested tables, give one for each of theirs.
columns_of <- function(x) {
  parts <- Map(split_column, as.list(x), element_names(x), USE.NAMES = FALSE)
  do.call(c, c(list(list()), parts))
}

split_column <- function(column, name) {
  if (length(dim(column)) < 2) return(stats::setNames(list(column), name))
  if (is.data.frame(column)) {
    parts <- columns_of(column)
  } else {
    cells <- cells_of(column)
    n <- dim(column)[1]
    parts <- lapply(seq_len(prod(dim(column)[-1])), function(j) cells[(j - 1) * n + seq_len(n)])
    names(parts) <- if (is.matrix(column) && !is.null(colnames(column))) as_utf8(colnames(column)) else seq_along(parts)
  }
  stats::setNames(parts, if (length(parts) == 1) name else paste0(name, ".", names(parts), recycle0 = TRUE))
}
