% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_explain}
\alias{ptmess_explain}
\title{
Shapley values
}
\description{
Shapley values: how much each column of the data moves a subject's prediction from the mean.

A factor counts once, and all terms made from a column move together. The values are estimated from sampled orders of
the columns, like those of R's \code{fastshap::explain}, and add up exactly.
}
\usage{
ptmess_explain(x, new, type = "risk", times = NULL, landmark = NULL, history = NULL,
    horizon = NULL, background = NULL, random_state = 0, progress = TRUE, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{new}{Data frame. The covariates of the subjects to explain.}
\item{type}{As for \code{\link{ptmess_predict}}, but for \code{"median"}. With a landmark, the background has the
subject's history.}
\item{times}{As for \code{\link{ptmess_predict}}, but for \code{"median"}. With a landmark, the background has the
subject's history.}
\item{landmark}{As for \code{\link{ptmess_predict}}, but for \code{"median"}. With a landmark, the background has the
subject's history.}
\item{history}{As for \code{\link{ptmess_predict}}, but for \code{"median"}. With a landmark, the background has the
subject's history.}
\item{horizon}{As for \code{\link{ptmess_predict}}, but for \code{"median"}. With a landmark, the background has the
subject's history.}
\item{background}{Data frame. Whom to compare with; the column that weighted the fit weights it too. The default is
the training rows. A loaded or recalibrated model has none, and takes \code{new} if that has at least 50 rows.}
\item{random_state}{Whole number. The seed. Given the background, a subject's values do not depend on who else is
explained. \code{set.seed} has no effect.}
\item{progress}{TRUE or FALSE. Whether a call that takes over two seconds shows a progress bar.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: the contributions of \code{\link{ptmess_explain}}. \code{as.data.frame()} has subject,
event or state, time (for probabilities), term, value and estimate. \code{\link{ptmess_plot}} draws a waterfall for
one subject, and a summary for several.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_transitions}},
\code{\link{ptmess_with_intervals}}, \code{\link{ptmess-package}}
}
