% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_versus}
\alias{ptmess_versus}
\title{
Paired differences in AUC and Brier score, as the contrasts of \code{riskRegression::Score}
}
\description{
Paired differences in AUC and Brier score, as the contrasts of \code{riskRegression::Score}.

Both models get the same weights for censoring. If it was modelled for only one, that model serves both; if in
different ways, the result is the mean of the differences under each.
}
\usage{
ptmess_versus(x, other, ...)
}
\arguments{
\item{x}{The scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}.}
\item{other}{Scores. Of another model, on the same rows in the same order. The events, landmarks and times that both
have are compared.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, time, metric, estimate (this less the
other), std_error, conf_low, conf_high and p_value.
}
\seealso{
\code{\link{ptmess_calibration}}, \code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_calibration_measures}},
\code{\link{ptmess_integrated_brier}}, \code{\link{ptmess_net_benefit}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_pseudo_values}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
