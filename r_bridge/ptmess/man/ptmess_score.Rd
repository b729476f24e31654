% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_score}
\alias{ptmess_score}
\title{
Time-dependent AUC, Brier score and IPA of anyone's predictions
}
\description{
Time-dependent AUC, Brier score and IPA of anyone's predictions, as R's \code{riskRegression::Score}.
}
\usage{
ptmess_score(formula, data, incidence, times = NULL, cause = NULL, landmark = NULL,
    history = NULL, terminal = "auto", weights = NULL, id = NULL, censoring = "auto",
    ...)
}
\arguments{
\item{formula}{A formula or a string. One or more \code{Surv()} on the left, with every event that competes. On the
right, \code{cluster(id)} and the baseline covariates that censoring may depend on. \code{.} adds none, since it may
hold outcomes.}
\item{data}{Data frame. One row per subject.}
\item{incidence}{Data frame or array. The probability that each event has happened by each time. A data frame has a
column per event and time, as \code{\link{ptmess_predict}} returns them, and may leave events out. An array has shape
(rows, events, times). With one event, or with \code{cause}, it may be (rows, times), as from R's \code{predictRisk}.
Columns (event, horizon) count from \code{landmark}, which must then be the one number that they were predicted from.}
\item{times}{Vector. The times, for a vector.}
\item{cause}{String or whole number. Score this event alone, while the others still compete. Give its name, which for
a factor status is its level.}
\item{landmark}{The predictions are from this landmark; see \code{\link{ptmess_evaluate}}. They may be missing where
\code{\link{ptmess_predict}} leaves them so. If such a subject was at risk, as one who died before the next visit,
others with the same state and outcome stand in.}
\item{history}{The predictions are from this landmark; see \code{\link{ptmess_evaluate}}. They may be missing where
\code{\link{ptmess_predict}} leaves them so. If such a subject was at risk, as one who died before the next visit,
others with the same state and outcome stand in.}
\item{terminal}{"auto", vector or named list. The events that rule out others; see \code{\link{ptmess}}.}
\item{weights}{String or vector. Sampling weights.}
\item{id}{String. As for \code{\link{ptmess}}. \code{incidence} then has a row per subject.}
\item{censoring}{"auto", "marginal" or formula. \code{"auto"} weights by a Cox model of censoring if the data show
that it depends on the covariates or the predictions, and otherwise by Kaplan-Meier, as \code{"marginal"} always does.
A formula such as \code{"~ age + centre"} always models it, on those terms alone. The print says which was used.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: the scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}.
}
\seealso{
\code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_calibration_measures}},
\code{\link{ptmess_integrated_brier}}, \code{\link{ptmess_net_benefit}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_pseudo_values}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_versus}},
\code{\link{ptmess-package}}
}
