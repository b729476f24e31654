% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_calibration_curve}
\alias{ptmess_calibration_curve}
\title{
A smooth curve of observed against predicted incidence
}
\description{
\emph{For the cross-validation of \code{\link{ptmess_compare}}:} \code{\link{ptmess_calibration_curve}} of the
out-of-fold predictions, with a column method and a colour each.

\emph{For the scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}:} The observed incidence as a
smooth function of the predicted one, with pointwise 95\% limits.

The smoother is a restricted cubic spline, fitted by least squares to the responses of
\code{\link{ptmess_calibration_measures}}. It has 3 knots, 4 from 100 events, and 5 from 1,000.
}
\usage{
ptmess_calibration_curve(x, ...)
}
\arguments{
\item{x}{The cross-validation of \code{\link{ptmess_compare}}; or the scores of \code{\link{ptmess_evaluate}} or
\code{\link{ptmess_score}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, time, predicted (a grid), share (of the
predictions nearest to that point), estimate, std_error, conf_low and conf_high. \code{\link{ptmess_plot}} draws a
panel per event and time, with the band and a histogram of the predictions.
}
\seealso{
\code{\link{ptmess_by_fold}}, \code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_measures}},
\code{\link{ptmess_folds}}, \code{\link{ptmess_integrated_brier}}, \code{\link{ptmess_net_benefit}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_pseudo_values}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_versus}},
\code{\link{ptmess-package}}
}
