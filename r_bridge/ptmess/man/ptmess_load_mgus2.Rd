% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_load_mgus2}
\alias{ptmess_load_mgus2}
\title{
Patients with monoclonal gammopathy
}
\description{
Patients with monoclonal gammopathy: \code{mgus2} of R's survival package (Therneau).
}
\usage{
ptmess_load_mgus2(...)
}
\arguments{
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (1384, 10). Months to progression (ptime, pstat) and to death (futime, death), and 6
covariates.
}
\seealso{
\code{\link{ptmess-package}}
}
