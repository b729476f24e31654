% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_pseudo_values}
\alias{ptmess_pseudo_values}
\title{
The jackknife pseudo-values of the observed incidence
}
\description{
The jackknife pseudo-values of the observed incidence, as R's \code{survival::pseudo}.

Like R's, they assume censoring that is alike for all.
}
\usage{
ptmess_pseudo_values(x, ...)
}
\arguments{
\item{x}{The scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame. A row per event, time and subject scored: event, time, row (its position among the rows in use), estimate.
}
\seealso{
\code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_calibration_measures}},
\code{\link{ptmess_integrated_brier}}, \code{\link{ptmess_net_benefit}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_tidy}}, \code{\link{ptmess_versus}}, \code{\link{ptmess-package}}
}
