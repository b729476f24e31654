% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_as_pandas}
\alias{ptmess_as_pandas}
\title{
A table as ptmess reads it
}
\description{
Every function of ptmess reads its data in this way, so this is for looking at them.
}
\usage{
ptmess_as_pandas(data, ...)
}
\arguments{
\item{data}{Data frame. It is not changed. Of longitudinal data, it is the subjects' table.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame of the same shape.
}
\seealso{
\code{\link{ptmess-package}}
}
