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
  else if (inherits(x, "integer64")) "integer64"
  else typeof(x)
}

unpack <- function(x, kind) {
  if (anyNA(levels(x))) x <- factor(x, stats::na.omit(levels(x)))
  missing <- as.integer(is.na(x))
  values <- switch(kind,
    character = , integer64 = enc2utf8(as.character(x)),
    duration = as.numeric(x, units = "secs"),
    datetime = as.numeric(as.POSIXct(x)),
    as.numeric(unclass(x))
  )
  zone <- c(attr(x, "tzone"), "")[1]
  list(values, missing, enc2utf8(as.character(levels(x))), is.ordered(x), zone)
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
row_names <- function(x) if (is.character(attr(x, "row.names"))) rownames(x) else character()

element_names <- function(x) enc2utf8(as.character(names(x)))

# Matrix columns, such as Surv(), become one column each.
flatten <- function(x) {
  if (!any(vapply(x, function(column) length(dim(column)) > 1, NA))) return(x)
  parts <- lapply(x, function(column) if (is.matrix(column)) unclass(column) else column)
  do.call(data.frame, c(parts, check.names = FALSE))
}
