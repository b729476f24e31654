# What every model shares, and an error from each generic that has no meaning for a result.

# Called with the dots of a method, whose own arguments it lists.
refuse_unknown <- function(...) {
  if (!...length()) return(invisible())
  given <- names_of(as.list(substitute(list(...)))[-1])
  given[!nzchar(given)] <- "without a name"
  known <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  refuse("Unknown argument ", toString(given), ". The arguments are: ", toString(known), ".")
}

# As match.arg, with an error of this package's class.
choose_one <- function(value, choices) {
  found <- if (is.character(value) && length(value) == 1) pmatch(value, choices) else NA
  if (is.na(found)) refuse(deparse1(substitute(value)), " must be one of: ", toString(choices), ".")
  choices[found]
}

# survival's names for the parts of a result, each with the function that gives it.
survival_fields <- function(x) {
  switch(class(x)[1], ptmess_coxph = cox_fields, ptmess_cox_summary = cox_summary_fields,
         ptmess_survfit = curve_fields, ptmess_survival_at = summary_fields(as.data.frame),
         ptmess_survival_summary = utils::modifyList(curve_fields, summary_fields(event_rows)))
}

# update() and Score's cross-validation refit from the call. The formula is kept without its environment, which
# saveRDS would write out with all its data.
with_call <- function(result, call, formula, constants) {
  if (inherits(call$formula, "formula")) attributes(call$formula) <- NULL
  if (length(constants)) result[["constants"]] <- constants
  result[["call"]] <- call
  result[["formula"]] <- if (is.character(formula)) str2lang(formula) else `attributes<-`(formula, NULL)
  result
}

# stats passes env.
formula.ptmess_result <- function(x, env = parent.frame(), ...) {
  refuse_unknown(...)
  formula <- .subset2(x, "formula")
  if (is.null(formula) && inherits(x, "ptmess")) formula <- str2lang(from_survival(x, "formula"))
  if (is.null(formula)) refuse("formula() needs the result of ptmess(), ptmess_coxph() or ptmess_survfit().")
  if (length(constants <- .subset2(x, "constants"))) env <- list2env(constants, parent = env)
  structure(formula, class = "formula", .Environment = env)
}

update.ptmess_result <- function(object, formula., ..., evaluate = TRUE) {
  call <- .subset2(object, "call")
  if (is.null(call)) refuse("update() needs the result of a call to ptmess(), ptmess_coxph() or ptmess_survfit().")
  if (!missing(formula.)) {
    old <- stats::formula(object, env = parent.frame())
    new <- stats::as.formula(formula.)
    call$formula <- if ("." %in% all.vars(old)) with_dots_filled(old, new) else stats::update(old, new)
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (!all(nzchar(names_of(changes)))) refuse("Give update() the arguments to change by name.")
  unchanged <- as.list(call)[!names_of(call) %in% names(changes)]
  call <- as.call(c(unchanged, Filter(Negate(is.null), as.list(changes))))
  if (evaluate) eval(call, parent.frame()) else call
}

# R cannot simplify a formula whose own dot stands for the other columns.
with_dots_filled <- function(old, new) {
  fill <- function(side, value) do.call(substitute, list(side, list(. = value)))
  if (length(new) == 3) old[[2]] <- fill(new[[2]], old[[2]])
  old[[3]] <- fill(new[[length(new)]], old[[3]])
  old
}

nobs.ptmess <- function(object, use.fallback = FALSE, ...) {
  refuse_unknown(...)
  from_survival(object, "n_rows")
}

fitted.ptmess <- function(object, ...) {
  refuse_unknown(...)
  stats::predict(object)
}

refuse_generic <- function(generic, x) {
  refuse(
    generic, "() has no meaning for this result. ",
    if (inherits(x, "ptmess")) {
      "For coefficients, residuals and tests, use ptmess_coxph(). A fit has predict(), $importance() and $evaluate()."
    } else {
      "tidy() gives its numbers."
    }
  )
}

anova.ptmess_result <- function(object, ...) refuse_generic("anova", object)
coef.ptmess_result <- function(object, ...) refuse_generic("coef", object)
confint.ptmess_result <- function(object, parm, level, ...) refuse_generic("confint", object)
df.residual.ptmess_result <- function(object, ...) refuse_generic("df.residual", object)
fitted.ptmess_result <- function(object, ...) refuse_generic("fitted", object)
glance.ptmess_result <- function(x, ...) refuse_generic("glance", x)
logLik.ptmess_result <- function(object, ...) refuse_generic("logLik", object)
nobs.ptmess_result <- function(object, ...) refuse_generic("nobs", object)
predict.ptmess_result <- function(object, ...) refuse_generic("predict", object)
quantile.ptmess_result <- function(x, ...) refuse_generic("quantile", x)
residuals.ptmess_result <- function(object, ...) refuse_generic("residuals", object)
vcov.ptmess_result <- function(object, ...) refuse_generic("vcov", object)
