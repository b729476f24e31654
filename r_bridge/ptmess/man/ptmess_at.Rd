% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_at}
\alias{ptmess_at}
\title{
The curves at chosen times
}
\description{
\emph{For the curves of \code{\link{ptmess_survfit}}:} The curves at chosen times, as R's \code{summary(fit, times =
)}.

n_event and n_censor count from the next earlier time asked for. Past the last follow-up the estimate is missing,
unless the curve has reached its end.

\emph{For curves of mean counts:} The curves at chosen times. Past the last follow-up a mean count is missing.

\emph{For the curves of \code{ptmess_survfit(type = "state")}:} The probabilities at chosen times, as R's
\code{summary(fit, times = )}.

n_event and n_censor count from the next earlier time asked for. Past the last follow-up the estimate is missing,
unless everyone has reached a final state.
}
\usage{
ptmess_at(x, times, ...)
}
\arguments{
\item{x}{The curves of \code{\link{ptmess_survfit}}; or the curves of \code{ptmess_survfit(type = "state")}.}
\item{times}{Times from the origin, in the unit of the outcomes.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_contrast}}, \code{\link{ptmess_gray}}, \code{\link{ptmess_logrank}},
\code{\link{ptmess_mean_count}}, \code{\link{ptmess_median}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_rmst}},
\code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
