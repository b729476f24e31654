% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_integrated_brier}
\alias{ptmess_integrated_brier}
\title{
The mean Brier score from the start of follow-up, or the landmark, to each time
}
\description{
The mean Brier score from the start of follow-up, or the landmark, to each time.

\code{\link{ptmess_evaluate}} integrates on a fine grid of its own. \code{\link{ptmess_score}} has only the times
given, and holds each score until the next, as riskRegression's \code{summary = "ibs"}. That needs about 20 times,
evenly spread; the result is missing for the first few, and with too few in all it is an error.
}
\usage{
ptmess_integrated_brier(x, ...)
}
\arguments{
\item{x}{The scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_calibration_measures}},
\code{\link{ptmess_net_benefit}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_pseudo_values}},
\code{\link{ptmess_tidy}}, \code{\link{ptmess_versus}}, \code{\link{ptmess-package}}
}
