% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_median}
\alias{ptmess_median}
\title{
The time at which each curve reaches one half, with its interval, as R prints it
}
\description{
\emph{For the curves of \code{\link{ptmess_survfit}}:} The time at which each curve reaches one half, with its
interval, as R prints it.

\emph{For curves of mean counts:} \code{\link{ptmess_median}}, for the events that happen once.
}
\usage{
ptmess_median(x, ...)
}
\arguments{
\item{x}{The curves of \code{\link{ptmess_survfit}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_at}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_gray}}, \code{\link{ptmess_logrank}},
\code{\link{ptmess_mean_count}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_rmst}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess-package}}
}
