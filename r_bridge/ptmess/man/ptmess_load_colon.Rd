% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_load_colon}
\alias{ptmess_load_colon}
\title{
A trial of adjuvant chemotherapy for colon cancer
}
\description{
A trial of adjuvant chemotherapy for colon cancer: \code{colon} of R's survival package (Therneau).
}
\usage{
ptmess_load_colon(...)
}
\arguments{
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (929, 15). Days to recurrence (rtime, recur) and to death (dtime, death), and 11
covariates.
}
\seealso{
\code{\link{ptmess-package}}
}
