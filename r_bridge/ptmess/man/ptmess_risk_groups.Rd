% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_risk_groups}
\alias{ptmess_risk_groups}
\title{
Put subjects in groups by predicted risk, and give each group's observed incidence (Aalen-Johansen)
}
\description{
Put subjects in groups by predicted risk, and give each group's observed incidence (Aalen-Johansen).
}
\usage{
ptmess_risk_groups(x, new = NULL, groups = NULL, cuts = NULL, times = NULL,
    weights = NULL, id = NULL, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{new}{As for \code{\link{ptmess_evaluate}}.}
\item{groups}{Whole number. How many groups, 3 by default, of equal size in the development data. \code{new} is cut at
the same risk scores, so its groups may differ in size, or be empty.}
\item{cuts}{Vector. In place of \code{groups}, cut the incidence predicted at \code{times} at these probabilities.}
\item{times}{Number. The one time that \code{cuts} are for.}
\item{weights}{As for \code{\link{ptmess_evaluate}}.}
\item{id}{As for \code{\link{ptmess_evaluate}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: the curves of \code{\link{ptmess_survfit}}. It prints Gray's test, and has \code{at},
\code{contrast}, \code{logrank} and \code{plot}.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_at}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_curves}},
\code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}}, \code{\link{ptmess_gray}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_logrank}},
\code{\link{ptmess_mean_count}}, \code{\link{ptmess_median}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}}, \code{\link{ptmess_rmst}},
\code{\link{ptmess_save}}, \code{\link{ptmess_standardize}}, \code{\link{ptmess_states}},
\code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
