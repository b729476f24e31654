% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_mean_count}
\alias{ptmess_mean_count}
\title{
The mean number of each recurrent event by the given times, with a robust interval on the log scale
}
\description{
The mean number of each recurrent event by the given times, with a robust interval on the log scale.

It is R's \code{cumhaz}. If the formula also has a terminal event, the dead have no more events (Ghosh and Lin).
}
\usage{
ptmess_mean_count(x, times, ...)
}
\arguments{
\item{x}{The curves of \code{\link{ptmess_survfit}}.}
\item{times}{Times from the origin, in the unit of the outcomes.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_at}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_gray}}, \code{\link{ptmess_logrank}},
\code{\link{ptmess_median}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_rmst}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess-package}}
}
