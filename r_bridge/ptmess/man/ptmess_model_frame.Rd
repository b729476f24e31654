% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_model_frame}
\alias{ptmess_model_frame}
\title{
The outcomes and covariates that a formula reads
}
\description{
The outcomes and covariates that a formula reads, as R's \code{model.frame} with \code{na.action = na.pass}.
}
\usage{
ptmess_model_frame(formula, data, weights = NULL, id = NULL, terminal = "auto", ...)
}
\arguments{
\item{formula}{As for \code{\link{ptmess}}.}
\item{data}{As for \code{\link{ptmess}}.}
\item{weights}{As for \code{\link{ptmess}}.}
\item{id}{As for \code{\link{ptmess}}.}
\item{terminal}{As for \code{\link{ptmess}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A list. \code{outcomes} has a data frame per event, with time, status (0 or 1), and entry if it is delayed.
\code{covariates} has a column per variable, \code{design} the weights and clusters, and \code{used} is FALSE for the
rows that are left out. \code{terminal} lists the events that each terminal event rules out.
}
\seealso{
\code{\link{ptmess-package}}
}
