% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_save}
\alias{ptmess_save}
\title{
Write a \code{"hybrid"}, \code{"forest"} or \code{"cox"} model to one file, for \code{ptmess_load}
}
\description{
Write a \code{"hybrid"}, \code{"forest"} or \code{"cox"} model to one file, for \code{\link{ptmess_load}}.

The file holds arrays and JSON: no pickle, and no subject's row. A failed save leaves an older file whole.
}
\usage{
ptmess_save(x, path, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{path}{String. The file.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
\code{NULL}, invisibly.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_standardize}}, \code{\link{ptmess_states}},
\code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_to_bytes}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
