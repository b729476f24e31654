% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_load_gbsg}
\alias{ptmess_load_gbsg}
\title{
A trial in node-positive breast cancer
}
\description{
A trial in node-positive breast cancer: \code{gbsg} of R's survival package (Therneau).

It is the usual cohort in which to validate a model of \code{\link{ptmess_load_rotterdam}}.
}
\usage{
ptmess_load_gbsg(...)
}
\arguments{
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (686, 10). Days to relapse or death (rfstime, status), and 8 covariates. Unlike in
rotterdam, size is in millimetres.
}
\seealso{
\code{\link{ptmess-package}}
}
