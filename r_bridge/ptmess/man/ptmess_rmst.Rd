% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_rmst}
\alias{ptmess_rmst}
\title{
The area under each curve up to \code{time}
}
\description{
\emph{For the curves of \code{\link{ptmess_survfit}}:} The area under each curve up to \code{time}, as R's
\code{rmean}.

Under survival this is the restricted mean survival time, and under incidence the mean time lost to the event. The
default is the last time at which all of an event's curves are known. Up to a later \code{time}, a curve is held level
after its follow-up, as in R, and the table says so.

\emph{For curves of mean counts:} \code{\link{ptmess_rmst}}, for the events that happen once.

\emph{For the curves of \code{ptmess_survfit(type = "state")}:} The mean time in each state up to \code{time}, as R's
\code{rmean}, with the standard error of its \code{std.auc}.

It counts from the landmark, if there is one. The default is the last time at which every group's states are known.
}
\usage{
ptmess_rmst(x, time = NULL, ...)
}
\arguments{
\item{x}{The curves of \code{\link{ptmess_survfit}}; or the curves of \code{ptmess_survfit(type = "state")}.}
\item{time}{A time from the origin, in the unit of the outcomes.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_at}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_gray}}, \code{\link{ptmess_logrank}},
\code{\link{ptmess_mean_count}}, \code{\link{ptmess_median}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess-package}}
}
