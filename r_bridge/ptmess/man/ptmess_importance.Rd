% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_importance}
\alias{ptmess_importance}
\title{
Permutation importance
}
\description{
Permutation importance: the fall in each event's C when one column of the data is shuffled.

A factor counts once, and all terms made from a column move together. \code{new}, \code{weights} and \code{id} are as
for \code{\link{ptmess_evaluate}}. More \code{repeats} narrow the intervals a little.
}
\usage{
ptmess_importance(x, new = NULL, weights = NULL, id = NULL, repeats = 1,
    random_state = 0, progress = TRUE, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{new}{Data frame or the result of ptmess_longitudinal(). The outcomes and the covariates, coded as in training.
If it records only some of the events, those are scored, unless a missing event rules them out. \code{cluster()}
applies if it holds two or more clusters.}
\item{weights}{String or vector. Sampling weights for \code{new}. The default is the column that weighted the fit, if
\code{new} has it.}
\item{id}{String. The subject's column, if \code{new} has split rows. The default is that of the fit, if \code{new}
has it.}
\item{repeats}{How often to shuffle each covariate.}
\item{random_state}{The seed. \code{set.seed} has no effect.}
\item{progress}{Whether to show a progress bar.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, term, estimate, std_error, conf_low and
conf_high. \code{\link{ptmess_plot}} shows the top 20.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_partial_dependence}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}}, \code{\link{ptmess_risk_groups}},
\code{\link{ptmess_save}}, \code{\link{ptmess_standardize}}, \code{\link{ptmess_states}},
\code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
