% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_terminal}
\alias{ptmess_terminal}
\title{
Each terminal event, with the events that it rules out
}
\description{
Each terminal event, with the events that it rules out.
}
\usage{
ptmess_terminal(x, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Named list.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
