% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_evaluate}
\alias{ptmess_evaluate}
\title{
Validate the model on another cohort
}
\description{
Validate the model on another cohort: C, AUC, Brier score, IPA and calibration.

A \code{Recur()} gets these for its next event, and the squared error and calibration of its count. With
\code{First()} or \code{Recur()}, the default landmark is 0. An event that is seen only at visits gets C, observed
over expected, calibration in groups and a log score, and takes no landmark.
}
\usage{
ptmess_evaluate(x, new = NULL, times = NULL, landmark = NULL, history = NULL,
    horizon = NULL, weights = NULL, id = NULL, censoring = "auto", outcome = NULL,
    first_of = NULL, by = NULL, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{new}{Data frame or the result of ptmess_longitudinal(). The outcomes and the covariates, coded as in training.
If it records only some of the events, those are scored, unless a missing event rules them out. \code{cluster()}
applies if it holds two or more clusters.}
\item{times}{Vector. The default is round numbers near the quartiles of the cohort's event times, or of those after
the landmark.}
\item{landmark}{Number, vector or string. Score predictions from this time, or from each row's time in this column,
given each subject's history. An event is scored among those then at risk of it in a known state, and the null model
and censoring weights start there too. C ranks by the incidence predicted for the last of \code{times}, and counts the
events between the landmark and then. Times count from the origin. Each landmark in a list is scored on its own, at
the \code{times} after it, and the tables get a column landmark.}
\item{history}{Named list. Score only those with this history: \code{list()} for no event by the landmark,
\code{list(recur = 500)} for those with that event alone, each at their own time. A column's name supplies the event's
times instead, and must agree with the outcomes. A history that did not happen is never scored.}
\item{horizon}{Vector. In place of \code{times}: how far past each landmark, or past time 0, to score. The tables get
a column landmark, and their time is the landmark plus the horizon. Not for a column of landmarks.}
\item{weights}{String or vector. Sampling weights for \code{new}. The default is the column that weighted the fit, if
\code{new} has it.}
\item{id}{String. The subject's column, if \code{new} has split rows. The default is that of the fit, if \code{new}
has it.}
\item{censoring}{"auto", "marginal" or formula. \code{"auto"} weights by a Cox model of censoring if the data show
that it depends on the covariates or the predictions, and otherwise by Kaplan-Meier, as \code{"marginal"} always does.
A formula such as \code{"~ age + centre"} always models it, on those terms alone. The print says which was used.}
\item{outcome}{String. For a cohort that records only the first of the model's events: its \code{"Surv(time,
status)"}. The prediction is one less the chance of having had none of them. C ranks by that at the last of
\code{times}, and counts the events until then.}
\item{first_of}{Character vector. The events that \code{outcome} is the first of, if not all. They must include any
that rule them out, and cannot be scored from a landmark.}
\item{by}{String. A column, or an expression such as \code{"age > 60"}. Each of its groups is scored as a cohort of
its own, and the result is a GroupScores, with a random-effects summary and a forest plot. Rows without a value are
left out. Not for an event that is seen only at visits.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: the scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_curve}},
\code{\link{ptmess_calibration_measures}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_integrated_brier}},
\code{\link{ptmess_net_benefit}}, \code{\link{ptmess_partial_dependence}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_pseudo_values}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_transitions}},
\code{\link{ptmess_versus}}, \code{\link{ptmess_with_intervals}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
colon <- ptmess_load_colon()
fit <- ptmess(Surv(dtime, death) ~ rx + age + nodes, colon[1:600, ], method = "cox")
scores <- ptmess_evaluate(fit, colon[-(1:600), ], times = 1826)
ptmess_calibration_measures(scores)
ptmess_evaluate(fit, colon[-(1:600), ], times = 1826, by = "sex")
\dontshow{\}) # examplesIf}
}
