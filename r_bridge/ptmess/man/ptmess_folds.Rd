% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_folds}
\alias{ptmess_folds}
\title{
Each fold's result
}
\description{
Each fold's result: method, repeat, fold, event, estimate (Harrell's C) and fit_time; and any landmark.
}
\usage{
ptmess_folds(x, ...)
}
\arguments{
\item{x}{The cross-validation of \code{\link{ptmess_compare}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame.
}
\seealso{
\code{\link{ptmess_by_fold}}, \code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_net_benefit}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
