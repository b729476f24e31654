% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_vcov}
\alias{ptmess_vcov}
\title{
The variance matrix of one event's coefficients
}
\description{
The variance matrix of one event's coefficients, as R's \code{vcov}. With one event, it needs no name.
}
\usage{
ptmess_vcov(x, event = NULL, ...)
}
\arguments{
\item{x}{The models of \code{\link{ptmess_coxph}}.}
\item{event}{An event's name.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame.
}
\seealso{
\code{\link{ptmess_anova}}, \code{\link{ptmess_baseline}}, \code{\link{ptmess_glance}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_subgroups}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_zph}},
\code{\link{ptmess-package}}
}
