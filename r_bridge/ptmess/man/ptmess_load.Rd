% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_load}
\alias{ptmess_load}
\title{
Open a model that \code{ptmess_save} wrote
}
\description{
Open a model that \code{\link{ptmess_save}} wrote. Nothing in the file is run as code.
}
\usage{
ptmess_load(path, ...)
}
\arguments{
\item{path}{String. The file.}
\item{...}{The further arguments below, by name.}
}
\section{Further arguments}{
\describe{
\item{\code{n_jobs = -1}}{Whole number. The number of threads for predictions.}
}
}
\value{
A \code{\link{ptmess_result}}: a fit of \code{\link{ptmess}}. It has no training rows, so the methods that would use
them ask for data.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_transitions}},
\code{\link{ptmess_with_intervals}}, \code{\link{ptmess-package}}
}
