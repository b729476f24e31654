% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_transitions}
\alias{ptmess_transitions}
\title{
How many training rows moved from each state to each other, like mstate's \code{events}
}
\description{
How many training rows moved from each state to each other, like mstate's \code{events}.

Events on one day make one move. A row counts for as long as its state is known, and weights are ignored.
}
\usage{
ptmess_transitions(x, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has from, to and n_event, for each transition that was
seen. \code{\link{ptmess_plot}} draws a diagram.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
