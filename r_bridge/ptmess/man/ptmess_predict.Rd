% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_predict}
\alias{ptmess_predict}
\title{
Predict risks, probabilities or times
}
\description{
\emph{For the models of \code{\link{ptmess_coxph}}:} Risk scores or probabilities, with the arguments and shapes of
\code{\link{ptmess_predict}}.

They are those of \code{ptmess(method = "cox")}. The risk score is each event's linear predictor, less its mean.
Probabilities are R's \code{survfit(fit, newdata)}; where one event can follow another, they come from a Cox model per
transition, as mstate's do. Fine and Gray's model gives the incidence only.

As in R, a row with a missing covariate gets missing values, as does a level that no complete row had. Covariates are
taken to stay as they are, and without \code{new} the model's own rows are predicted, in sample. A model with markers
gives only the risk score, for a plain table of their current values.

\emph{For a fit of \code{\link{ptmess}}:} Risk scores or probabilities.
}
\usage{
ptmess_predict(x, new = NULL, type = "risk", times = NULL, landmark = NULL,
    history = NULL, horizon = NULL, states = NULL, ...)
}
\arguments{
\item{x}{The models of \code{\link{ptmess_coxph}}; or a fit of \code{\link{ptmess}}.}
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
\item{landmark}{Number or string. Predict from this time, or from each row's time in this column, given what has
happened by then. That history is read from the outcome columns of \code{new}, and nothing recorded later is used. A
row whose state is then unknown gets missing values. \code{"rmst"} and \code{"state-time"} count from the landmark.}
\item{history}{Named list. In place of the outcome columns: the time of each event that has happened, as a number or
the name of a column that is blank for those without it. \code{list()} is no event so far.}
\item{horizon}{Vector. In place of \code{times}, which count from time 0: how far past each row's landmark to predict.
The columns are then (event, horizon).}
\item{states}{Named list. For \code{"state"} and \code{"state-time"}: states to merge. Each new name has a list of
\code{\link{ptmess_states}}, or an event, for every state that holds it: \code{list(relapsed = "recur", dead =
"death")}. A state goes to the first entry that matches: lists come first, then the events after which fewest others
can happen, and equals in the order given. So the dead are dead, whatever came before. Other states stay as they are.}
\item{...}{Not used. Any other argument is an error.}
}
\details{
\code{predict(x, newdata, ...)} takes these arguments too. A column is named for its event or state and its time, as
in \code{recur_1826}.
}
\value{
Data frame. With the row names of \code{new}, and a column per event, per (event, time) or per (state, time). Split
rows give a row per subject.
}
\seealso{
\code{\link{ptmess_anova}}, \code{\link{ptmess_app}}, \code{\link{ptmess_baseline}}, \code{\link{ptmess_curves}},
\code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}}, \code{\link{ptmess_glance}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_recalibrate}}, \code{\link{ptmess_risk_groups}},
\code{\link{ptmess_save}}, \code{\link{ptmess_standardize}}, \code{\link{ptmess_states}},
\code{\link{ptmess_subgroups}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}},
\code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}},
\code{\link{ptmess_transitions}}, \code{\link{ptmess_vcov}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess_zph}}, \code{\link{ptmess-package}}
}
