% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_recalibrate}
\alias{ptmess_recalibrate}
\title{
The same model with the baseline hazards of another cohort, for use in its setting
}
\description{
The same model with the baseline hazards of another cohort, for use in its setting.

Risk scores stay as they are. Probabilities are known for as long as \code{new} was followed.
}
\usage{
ptmess_recalibrate(x, new, slopes = FALSE, weights = NULL, id = NULL, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{new}{Data frame. All outcomes and covariates, coded as in training.}
\item{slopes}{TRUE or FALSE. Whether also to scale the covariates' effects, by one calibration slope per event.}
\item{weights}{As for \code{\link{ptmess_evaluate}}.}
\item{id}{As for \code{\link{ptmess_evaluate}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a fit of \code{\link{ptmess}}. Its \code{\link{ptmess_transitions}} and
\code{\link{ptmess_history_effects}} are those of \code{new}, and its C that of development. Like a loaded model, it
has no training rows.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}},
\code{\link{ptmess_standardize}}, \code{\link{ptmess_states}}, \code{\link{ptmess_summary}},
\code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}},
\code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}}, \code{\link{ptmess-package}}
}
