% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_calibration_measures}
\alias{ptmess_calibration_measures}
\title{
Observed over expected, calibration intercept and slope, and the integrated calibration index
}
\description{
Observed over expected, calibration intercept and slope, and the integrated calibration index.

The intercept and slope come from least squares of pseudo-values on the predictions, with a cloglog link and robust
standard errors, as \code{geepack::geese} in van Geloven et al. (BMJ 2022). The intercept is that with the slope held
at 1. Both leave out predictions of exactly 0 or 1, which are infinite on that scale. Pseudo-values are biased under
delayed entry, landmarks that differ between rows, or censoring that depends on covariates; there the known outcomes
are used, with the weights of the Brier score.

The index is the mean distance of \code{\link{ptmess_calibration_curve}} from the diagonal. Noise alone makes it
positive, which its lower limit allows for.
}
\usage{
ptmess_calibration_measures(x, ...)
}
\arguments{
\item{x}{The scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, time, metric ("oe", "intercept", "slope" or
"ici"), estimate, std_error, conf_low and conf_high. \code{\link{ptmess_plot}} draws the smooth curve.
}
\seealso{
\code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_integrated_brier}},
\code{\link{ptmess_net_benefit}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_pseudo_values}},
\code{\link{ptmess_tidy}}, \code{\link{ptmess_versus}}, \code{\link{ptmess-package}}
}
