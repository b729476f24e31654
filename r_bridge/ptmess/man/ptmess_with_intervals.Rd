% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_with_intervals}
\alias{ptmess_with_intervals}
\title{
A copy whose \code{ptmess_curves}, \code{ptmess_track} and \code{ptmess_partial_dependence} have pointwise 95\% limits
}
\description{
A copy whose \code{\link{ptmess_curves}}, \code{\link{ptmess_track}} and \code{\link{ptmess_partial_dependence}} have
pointwise 95\% limits.

The model is refitted on pairs of complementary halves of the rows or clusters: 20 up to 2,000 rows, and else ten. A
pair takes about as long as a fit. The limits allow for the halves' spread and for shrinkage, and a patient's are
wider while the halves disagree on who is at risk. They cover the true risk on average over patients, not for each
one. The estimates do not change. \code{\link{ptmess_save}} keeps the refits, and \code{\link{ptmess_recalibrate}}
drops them. They run through joblib, so \code{joblib.parallel_config(backend = "dask")} sends them to a cluster, with
the same result. R's nearest equivalent is the limits of \code{survfit(coxph(...), newdata)}.
}
\usage{
ptmess_with_intervals(x, progress = TRUE, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{progress}{TRUE or FALSE. Whether refits that take over two seconds show a progress bar.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a fit of \code{\link{ptmess}}.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_transitions}},
\code{\link{ptmess-package}}
}
