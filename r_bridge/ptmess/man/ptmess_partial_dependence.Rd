% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_partial_dependence}
\alias{ptmess_partial_dependence}
\title{
The mean prediction if everyone had the same value in the column \code{name}
}
\description{
The mean prediction if everyone had the same value in the column \code{name}.

The mean is over the rows of \code{new} or the training rows, or a fixed sample of 2,000 of them. \code{type} and
\code{times} are as for \code{\link{ptmess_predict}}. \code{values} defaults to a factor's levels, or up to 25
quantiles. \code{"median"} is that of the mean survival curve, since some subjects' own curves may never fall to one
half. The model shrinks effects, so for the effect of a treatment use \code{\link{ptmess_standardize}}.
}
\usage{
ptmess_partial_dependence(x, name, new = NULL, type = "risk", times = NULL,
    values = NULL, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{name}{String. The treatment: a column of the model with 2 to 10 levels, which is set at entry.}
\item{new}{Data frame or the result of ptmess_longitudinal(). The covariates. Every row gets a prediction, even with
missing values. A model of repeated measurements uses those up to and including the landmark, or time 0, and its risk
score takes a landmark too.}
\item{type}{One of "risk", "incidence", "survival", "rmst", "state", "state-time", "median", "count". \code{"risk"}
ranks the cause-specific hazard; for the built-in methods it is a log hazard ratio against the average subject.
\code{"state"} is the probability of each of \code{\link{ptmess_states}}, and \code{"state-time"} the time expected in
it. The others are sums over states. \code{"incidence"} is the probability that the event has happened.
\code{"survival"} is the probability that neither it nor any that rules it out has, and \code{"rmst"} is the area
under that curve. \code{"median"} is the time at which it falls to one half, and is missing if it does not get there.
For a \code{Recur()}, \code{"count"} is the number of events expected after the landmark, and the other types are
about the next one.}
\item{times}{Vector. Not for risk or the median. They count from the origin, also with a landmark. Past the last
follow-up the result is missing.}
\item{values}{The values of the covariate at which to predict.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event or state, time (for probabilities), value and
estimate; and after \code{\link{ptmess_with_intervals}}, conf_low and conf_high, which take the rows averaged over as
given.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}}, \code{\link{ptmess_risk_groups}},
\code{\link{ptmess_save}}, \code{\link{ptmess_standardize}}, \code{\link{ptmess_states}},
\code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
