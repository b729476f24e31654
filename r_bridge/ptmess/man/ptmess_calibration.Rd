% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_calibration}
\alias{ptmess_calibration}
\title{
Predicted against observed incidence, in groups of equal size by prediction
}
\description{
Predicted against observed incidence, in groups of equal size by prediction.

\code{as.data.frame()} has event, time, group, n, predicted (the group's mean), and the group's Aalen-Johansen
estimate as observed, with std_error, conf_low and conf_high. Where censoring is modelled, observed uses that model's
weights. \code{\link{ptmess_calibration_curve}} needs no groups. For an event that is seen only at visits, observed
comes from a model of the group's visits without covariates.

With \code{type = "count"}, it is the expected against the observed mean count of each \code{Recur()}.
}
\usage{
ptmess_calibration(x, groups = 10, type = "incidence", ...)
}
\arguments{
\item{x}{The scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}.}
\item{groups}{The number of groups of predicted risk.}
\item{type}{What to give; see the description and \code{\link{ptmess_predict}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_calibration_measures}},
\code{\link{ptmess_integrated_brier}}, \code{\link{ptmess_net_benefit}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_pseudo_values}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_versus}},
\code{\link{ptmess-package}}
}
