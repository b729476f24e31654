% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_simulate_synthetic}
\alias{ptmess_simulate_synthetic}
\encoding{UTF-8}
\title{
Two events that neither rule each other out nor depend linearly on the covariates
}
\description{
Two events that neither rule each other out nor depend linearly on the covariates: the paper's Synthetic.

After Tjandra, He and Wiens (AAAI 2021). Five covariates are uniform on (-5, 5), and two blocks of five on (-10, 10).
With s, u1 and u2 the blocks' sums of absolute values, time k is log-normal with median s² + uk² and sigma 0.4. The
later time is then delayed by a log-normal with median s. Both are censored at the median of the earlier time.
}
\usage{
ptmess_simulate_synthetic(n = 5000, random_state = 0, ...)
}
\arguments{
\item{n}{Whole number. The number of subjects.}
\item{random_state}{Whole number. The seed. \code{set.seed} has no effect.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (n, 19). t1, d1, t2, d2, and x1 to x15.
}
\seealso{
\code{\link{ptmess-package}}
}
