% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_net_benefit}
\alias{ptmess_net_benefit}
\title{
Decision curves: the net benefit of acting on the predictions
}
\description{
\emph{For the cross-validation of \code{\link{ptmess_compare}}:} \code{\link{ptmess_net_benefit}} of the out-of-fold
predictions, with each method as a strategy.

\emph{For the scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}:} The net benefit of treating
those predicted at or above each threshold, of treating all, and of none.

It is the share of true positives, less that of false positives times the odds of the threshold. Those with a
competing event count as false positives. The shares use the weights of the Brier score; R's \code{dcurves::dca}
estimates the same from a curve among the treated.
}
\usage{
ptmess_net_benefit(x, thresholds = NULL, ...)
}
\arguments{
\item{x}{The cross-validation of \code{\link{ptmess_compare}}; or the scores of \code{\link{ptmess_evaluate}} or
\code{\link{ptmess_score}}.}
\item{thresholds}{Vector. Probabilities. The default is 0.01 to 0.99, of which twelve are printed.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, time, threshold, strategy ("model", "all" or
"none") and estimate. \code{\link{ptmess_plot}} draws the decision curve.
}
\seealso{
\code{\link{ptmess_by_fold}}, \code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_curve}},
\code{\link{ptmess_calibration_measures}}, \code{\link{ptmess_folds}}, \code{\link{ptmess_integrated_brier}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_pseudo_values}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_versus}},
\code{\link{ptmess-package}}
}
