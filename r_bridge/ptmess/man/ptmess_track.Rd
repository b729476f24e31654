% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_track}
\alias{ptmess_track}
\title{
The risk as it would have been told at each visit, for a model of repeated measurements
}
\description{
The risk as it would have been told at each visit, for a model of repeated measurements.

Each estimate is that of \samp{predict(new, type = "incidence", landmark = the visit's time, horizon = horizon)}.
Visits count from time 0 or entry, while the subject is followed and some event can still happen.
}
\usage{
ptmess_track(x, new, horizon, history = NULL, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{new}{The result of ptmess_longitudinal() or data frame. The subjects and their visits, from
\code{\link{ptmess_longitudinal}}, or split rows if the model was fitted to those.}
\item{horizon}{Number or vector. How far past each visit to predict. Where that passes the training follow-up, the
estimate is missing.}
\item{history}{Named list. In place of the outcome columns, as for \code{\link{ptmess_predict}}. Each event counts
from its time on. Neither is needed if there is one event, or if each rules out the others: a visit then shows that
none has happened.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: the risks of \code{\link{ptmess_track}}. \code{as.data.frame()} has subject (the id),
time, event, horizon (if there are several) and estimate; and after \code{\link{ptmess_with_intervals}}, conf_low and
conf_high. \code{\link{ptmess_plot}} draws one subject's markers above the risks.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
\donttest{
visits <- ptmess_longitudinal(ptmess_load_pbcseq(), id = "id", time = "day")
fit <- ptmess(Surv(futime, status == 2) ~ age + bili + albumin, visits)
plot(ptmess_track(fit, visits, horizon = 1826), subject = 2)
}
\dontshow{\}) # examplesIf}
}
