% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_by_fold}
\alias{ptmess_by_fold}
\title{
Each method's accuracy and calibration in each fold, as from \code{ptmess_evaluate} with \code{by}
}
\description{
Each method's accuracy and calibration in each fold, as from \code{\link{ptmess_evaluate}} with \code{by}.

With \code{folds = "centre"} this is internal-external validation. Without times there is C alone.
}
\usage{
ptmess_by_fold(x, ...)
}
\arguments{
\item{x}{The cross-validation of \code{\link{ptmess_compare}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: scores by group.
}
\seealso{
\code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_folds}}, \code{\link{ptmess_net_benefit}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
