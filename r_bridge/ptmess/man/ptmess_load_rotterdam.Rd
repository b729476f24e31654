% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_load_rotterdam}
\alias{ptmess_load_rotterdam}
\title{
Breast cancer patients of the Rotterdam tumour bank
}
\description{
Breast cancer patients of the Rotterdam tumour bank: \code{rotterdam} of R's survival package (Therneau).
}
\usage{
ptmess_load_rotterdam(...)
}
\arguments{
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (2982, 14). Days to relapse (rtime, recur) and to death (dtime, death), and 10 covariates.
}
\seealso{
\code{\link{ptmess-package}}
}
