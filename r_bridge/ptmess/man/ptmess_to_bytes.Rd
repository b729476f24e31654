% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_to_bytes}
\alias{ptmess_to_bytes}
\title{
The file of \code{ptmess_save} in memory and uncompressed, as for a database
}
\description{
The file of \code{\link{ptmess_save}} in memory and uncompressed, as for a database. Write it out to
\code{\link{ptmess_load}} it.
}
\usage{
ptmess_to_bytes(x)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
}
\value{
A raw vector.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_track}}, \code{\link{ptmess_transitions}}, \code{\link{ptmess_with_intervals}},
\code{\link{ptmess-package}}
}
