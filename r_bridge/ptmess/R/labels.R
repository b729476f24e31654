# Variable labels and value labels. They change what is shown, and never a number or a name in tidy().

labels_of <- function(result) as.list(.subset2(result, "labels"))

with_labels <- function(result, labels) {
  if (inherits(result, "ptmess_result") && length(labels)) result[["labels"]] <- labels
  result
}

# The outcomes are left out, since an event is named by Surv(name = ).
read_labels <- function(formula, data) {
  columns <- columns_of(data)
  if (is.character(formula)) formula <- tryCatch(str2lang(formula), error = function(error) NULL)
  if (!is.call(formula) || length(formula) != 3) return(list())
  columns <- columns[!duplicated(names(columns)) & !names(columns) %in% all.vars(formula[[2]])]
  is_labelled <- function(x) !is.null(attr(x, "label", TRUE)) || !is.null(attr(x, "labels", TRUE))
  labelled <- Filter(is_labelled, columns)
  if (!length(labelled)) return(list())
  # A plot could not tell such a variable from the level of the same name.
  taken <- unlist(lapply(columns, function(x) c(levels_of(x), names(attr(x, "labels", TRUE)))), use.names = FALSE)
  unname(Map(describe_labels, labelled, names(labelled), names(labelled) %in% taken))
}

levels_of <- function(x) {
  if (is.logical(x)) return(c("FALSE", "TRUE"))
  levels <- if (is.character(x)) unique(as.vector(unclass(x))) else levels(x)
  as.character(levels[!is.na(levels)])
}

describe_labels <- function(x, name, keeps_name) {
  label <- attr(x, "label", TRUE)
  if (keeps_name || !is.character(label) || length(label) != 1 || is.na(label) || !nzchar(label)) label <- name
  values <- attr(x, "labels", TRUE)
  values <- if (!is.factor(x) && !is.null(names(values))) values[!is.na(values)]
  codes <- if (is.numeric(values)) sprintf("%.15g", as.double(values)) else as.character(values)
  others <- setdiff(levels_of(x), codes)
  what <- paste0("A label of '", name, "'")
  list(name = utf8(name, what), label = utf8(unname(label), what), is_factor = !is.numeric(x),
       codes = as.list(utf8(c(codes, others), what)), meanings = as.list(utf8(c(names(values), others), what)))
}

# Labelled codes are a number to coxph, which is seldom meant where three or more have labels.
advise_on_codes <- function(formula, data) {
  if (!inherits(formula, "formula")) return(invisible())
  coded <- Filter(function(x) is.numeric(x) && !is.null(attr(x, "labels", TRUE)), columns_of(data))
  for (name in intersect(names(coded), bare_variables(formula[[length(formula)]]))) {
    values <- unique(stats::na.omit(without_labels(coded[[name]])))
    if (length(values) > 2 && all(values %in% attr(coded[[name]], "labels", TRUE))) {
      advise("'", name, "' has value labels, but counts as a number, as in coxph(). For a ratio for each value, write ",
             deparse1(call("factor", as.name(name))), ".")
    }
  }
}

bare_variables <- function(x) {
  if (is.name(x)) as.character(x) else if (is_call_to(x, TERM_OPERATORS)) unlist(lapply(as.list(x)[-1], bare_variables))
}
