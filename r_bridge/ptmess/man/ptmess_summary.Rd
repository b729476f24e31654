% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_summary}
\alias{ptmess_summary}
\title{
The call, the rows used, and per event the follow-up, the out-of-sample C and the blend
}
\description{
The call, the rows used, and per event the follow-up, the out-of-sample C and the blend.
}
\usage{
ptmess_summary(x, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a fit's summary.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
