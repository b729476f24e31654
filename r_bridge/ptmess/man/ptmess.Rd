\name{ptmess}
\alias{ptmess}
\alias{ptmess_survfit}
\alias{ptmess_coxph}
\alias{ptmess_compare}
\alias{ptmess_longitudinal}
\alias{print.ptmess_longitudinal}
\alias{ptmess_load}
\alias{ptmess_call}
\title{Fit, describe and compare models of several events}
\description{
\code{ptmess} fits one model of all events. \code{ptmess_survfit} gives observed curves, \code{ptmess_coxph} a Cox model
per event, and \code{ptmess_compare} a cross-validation of methods. \code{ptmess_load} opens a model file from either
language. \code{ptmess_longitudinal} joins subjects and their repeated measurements, to pass as \code{data}.
\code{ptmess_call} calls any other function of the Python package.
}
\usage{
ptmess(formula, data, ..., weights = NULL)
ptmess_survfit(formula, data, ..., weights = NULL, id = NULL)
ptmess_coxph(formula, data, ..., weights = NULL, id = NULL)
ptmess_compare(formula, data, ..., weights = NULL)
ptmess_longitudinal(subjects, visits = NULL, id, time, variable = NULL, value = NULL,
                    origin = NULL, events = NULL, event = NULL, end = NULL)
ptmess_load(path)
ptmess_call(.name, ...)
}
\arguments{
\item{formula}{One \code{Surv()} per event on the left, joined by \code{+}. Every variable must be in \code{data}.}
\item{data}{A data frame, or the result of \code{ptmess_longitudinal}.}
\item{...}{The Python function's arguments, such as \code{method}, \code{n_trees}, \code{terminal} and
  \code{random_state}. \code{set.seed} has no effect.}
\item{weights}{Sampling weights: a column, with or without quotes, or a vector.}
\item{id}{The column that identifies subjects with several rows.}
\item{subjects, visits}{A row per subject, and a row per visit or test. Without \code{visits}, one table of visits.}
\item{time, variable, value, origin}{Names of columns, in quotes, as \code{id} is in \code{ptmess_longitudinal}: the
  time of the visit; for a row per test, its name and its result; and each subject's time 0, which dates need.}
\item{events, event, end}{For \code{First()} and \code{Recur()}: a row per dated event, the name of its column that says
  what happened, and the name of the subjects' column with the end of follow-up.}
\item{path}{A file written by \code{fit$save(path)}.}
\item{.name}{A Python function, such as \code{"score"} or \code{"datasets.load_colon"}.}
}
\details{Set \env{RETICULATE_PYTHON} to a Python that has the package ptmess. Bad input raises an error of class
\code{ptmess_error}.}
\value{A \code{\link{ptmess_result}}, which for a fit also has class \code{ptmess}; or a data frame where Python
returns one.}
\examples{
if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) {
  colon <- ptmess_call("datasets.load_colon")
  print(ptmess_coxph(Surv(rtime, recur) + Surv(dtime, death) ~ rx + age, colon))
}
}
