% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_tidy}
\alias{ptmess_tidy}
\title{
A result's own table
}
\description{
\emph{For any result:} The numbers, unrounded, as a data frame.

\emph{For the cross-validation of \code{\link{ptmess_compare}}:} A row per method and event, and one for the
\code{"mean"} over events.

estimate and std_dev are the mean and the standard deviation of Harrell's C over the folds, in which folds of your own
count by their rows. difference is the method's C less the reference's, and conf_low, conf_high and p_value belong to
it. fit_time is in seconds per fold. With \code{times} there is also brier. From a list of landmarks, or with a
horizon, these rows come once for each value of a first column, landmark.

\emph{For the models of \code{\link{ptmess_coxph}}:} A row per event and coefficient, as \code{broom::tidy}.

The columns are event, term, estimate (the log hazard ratio), std_error, statistic (z), p_value, hazard_ratio,
conf_low and conf_high of the ratio, and reference: the level that a factor's is compared with, or else "". An
infinite or aliased coefficient has NA in all of these but event and term.

\emph{For the curves of \code{\link{ptmess_survfit}}:} A row per event, group and observed time.

The columns are event, group, time, n_risk, n_event, n_censor, estimate, std_error, conf_low and conf_high.

\emph{For curves of mean counts:} As \code{\link{ptmess_tidy}}. The estimate is a recurrent event's mean count, and
any other event's survival.

\emph{For the contributions of \code{\link{ptmess_explain}}:} subject, event or state, time (for probabilities), term,
value (in the data) and estimate (Shapley's).

\emph{For a fit of \code{\link{ptmess}}:} A row per event.

The columns are event, n, n_event, concordance, std_error, conf_low, conf_high, n_censor, median_follow_up, median (of
the Kaplan-Meier curve) and, for the hybrid, each member's weight.

\emph{For scores by group:} A row per event, time, metric and group, with n, n_event, estimate, std_error, conf_low
and conf_high.

The metrics are those of \code{\link{ptmess_tidy}}, and "oe", "intercept" and "slope". The last group is "pooled": it
has the prediction interval, pred_low and pred_high, and counts the groups that went into it.

\emph{For a table set for publication:} The cells as text, under their headings.

\emph{For the scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}:} A row per event, time and
metric, with estimate, std_error, conf_low and conf_high.

The metrics are "auc", "brier" and "ipa". \code{\link{ptmess_evaluate}} adds "concordance", which has a time only from
a landmark or with \code{outcome =}. For a \code{Recur()} these are about the next event. Its expected count has
"count_mse" (the mean squared error), "count_r2" (the share of the mean count's squared error that the model removes)
and "count_oe" (observed over expected). An event that is seen only at visits has "concordance" and "oe". Its model
has one "log_score", under the event "(all)": the gain per subject in the log-likelihood of all that was observed,
over a model without covariates.

\emph{For the curves of \code{ptmess_survfit(type = "state")}:} A row per state, group and observed time.

The columns are state, group, time, n_risk, n_event, n_censor, estimate, std_error, conf_low and conf_high. As in R,
n_risk and n_censor count those in the state, and n_event those who arrive in it.

\emph{For a fit's summary:} A row per event; the same as \code{\link{ptmess_tidy}}.

\emph{For a table:} The numbers, unrounded, as a data frame.

\emph{For the risks of \code{\link{ptmess_track}}:} A row per visit and event: subject, time, event, horizon (if there
are several), estimate and any limits.
}
\usage{
ptmess_tidy(x, ...)
}
\arguments{
\item{x}{Any result.}
\item{...}{Not used. Any other argument is an error.}
}
\details{
This is \code{as.data.frame(x)}. \code{tidy(x)} has the names and scales of broom.
}
\value{
Data frame.
}
\seealso{
\code{\link{ptmess-package}}
}
