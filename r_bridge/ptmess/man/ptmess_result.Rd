\name{ptmess_result}
\alias{ptmess_result}
\alias{tidy}
\alias{tidy.ptmess_result}
\alias{summary.ptmess}
\alias{summary.ptmess_result}
\alias{predict.ptmess}
\alias{predictRisk.ptmess}
\title{Use a fit or another result}
\description{
Every result prints and plots, and \code{tidy} gives its numbers. \code{$} reaches its Python methods, as in
\code{fit$evaluate(new, times = 5)$calibration_measures()}.
}
\usage{
\method{tidy}{ptmess_result}(x, ..., conf.int = TRUE, exponentiate = FALSE)
\method{summary}{ptmess_result}(object, times = NULL, rmean = NULL, ...)
\method{summary}{ptmess}(object, ...)
\method{predict}{ptmess}(object, newdata = NULL, type = "risk", times = NULL,
        landmark = NULL, history = NULL, ...)
\method{predictRisk}{ptmess}(object, newdata, times, cause = NULL, event = cause,
            landmark = NULL, history = NULL, ...)
}
\arguments{
\item{x, object}{A result; a fit.}
\item{...}{Passed to the Python method. An argument that it does not take is an error.}
\item{conf.int}{Whether to keep the limits.}
\item{exponentiate}{For pooled or subgroup hazard ratios, whether to give the ratios and not their logs.}
\item{rmean}{For observed curves, the time up to which to give the restricted mean.}
\item{newdata}{A data frame, or the result of \code{ptmess_longitudinal}.
  The default is the training rows, each predicted as if the model had not seen it.}
\item{type}{\code{"risk"}, \code{"incidence"}, \code{"survival"}, \code{"rmst"}, \code{"state"}, \code{"state-time"},
  \code{"median"} or \code{"count"}.}
\item{times}{Times from the origin, for all types but risk and the median. In \code{summary}, where to read observed
  curves.}
\item{landmark}{The time to predict from, or the name of a column of them.}
\item{history}{The events so far, as in \code{list(recur = 500)}; \code{list()} is none. The default reads them from
  \code{newdata}.}
\item{cause, event}{An event's name, or its position in the formula. \code{event} overrides the \code{cause} that
  \code{riskRegression::Score} passes, which is a status code and must be an event's name.}
}
\details{
\code{saveRDS} keeps a hybrid, forest or Cox fit as its model file, which holds no subject's row. Other results are kept
as a Python pickle, which may hold rows, and is for the same version of ptmess.
}
\value{
\code{tidy} returns a data frame. \code{predict} returns one with a row per subject and a column per event or state,
and time, named as in \code{recur_1826}. \code{predictRisk} returns a matrix of incidences with a column per time.
}
