% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_load_pbcseq}
\alias{ptmess_load_pbcseq}
\title{
Visits of 312 patients with primary biliary cirrhosis
}
\description{
Visits of 312 patients with primary biliary cirrhosis: \code{pbcseq} of R's survival package (Therneau).
}
\usage{
ptmess_load_pbcseq(...)
}
\arguments{
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (1945, 19). A row per visit (id, day), with the days to the end of follow-up (futime), how
it ended (status: 0 censored, 1 transplant, 2 death), 3 baseline covariates and 12 markers.
}
\seealso{
\code{\link{ptmess-package}}
}
