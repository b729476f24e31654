% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_history_effects}
\alias{ptmess_history_effects}
\title{
How many times higher each event's hazard is once another has happened, given the covariates
}
\description{
How many times higher each event's hazard is once another has happened, given the covariates.

In R this is \code{coxph} with the earlier events as time-dependent covariates, here beside the out-of-sample risk
scores. It is an association, averaged over follow-up. Two events on one day are a transition of their own, and count
neither as before nor as after each other.
}
\usage{
ptmess_history_effects(x, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, after, estimate (the hazard ratio),
conf_low, conf_high, std_error (of its log) and n_event (the cases after the earlier event). \code{\link{ptmess_plot}}
draws a forest plot.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}}, \code{\link{ptmess_risk_groups}},
\code{\link{ptmess_save}}, \code{\link{ptmess_standardize}}, \code{\link{ptmess_states}},
\code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
