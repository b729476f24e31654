% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_encode}
\alias{ptmess_encode}
\title{
Turn each censored outcome into a Kaplan-Meier score, higher for an earlier event
}
\description{
Turn each censored outcome into a Kaplan-Meier score, higher for an earlier event.
}
\usage{
ptmess_encode(formula, data, encoding = "expected", weights = NULL, id = NULL, ...)
}
\arguments{
\item{formula}{A formula or a string. One or more \code{Surv()} on the left. The right side is not used, and may be
\code{1}.}
\item{data}{Data frame. One row per subject.}
\item{encoding}{One of "expected", "paper". \code{"paper"} scores a censoring like an event at the same time.
\code{"expected"} gives it the mean score of the events that could follow. With delayed entry, the mean score after
entry is subtracted.}
\item{weights}{String or vector. Sampling weights for the Kaplan-Meier curve.}
\item{id}{String. As for \code{\link{ptmess}}. The result is then with row names by subject.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (rows, events). With the row names of \code{data}. A missing outcome has a missing score.
}
\seealso{
\code{\link{ptmess-package}}
}
