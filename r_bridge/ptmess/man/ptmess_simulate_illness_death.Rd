% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_simulate_illness_death}
\alias{ptmess_simulate_illness_death}
\title{
Semi-competing events from a Weibull illness-death model with a gamma frailty
}
\description{
Semi-competing events from a Weibull illness-death model with a gamma frailty.

The transitions are illness, death without illness, and death after illness, whose clock restarts at illness. With
frailty g, transition h has cumulative hazard \code{g * kappa[h] * t^alpha[h] * exp(x \%*\% beta[h])}.
}
\usage{
ptmess_simulate_illness_death(x = 2000, beta = NULL, alpha = c(1.2, 1.5, 1.1),
    kappa = c(0.08, 0.02, 0.15), theta = 0.5, follow_up = 10, random_state = 0, ...)
}
\arguments{
\item{x}{Whole number or data frame with dimensions (rows, covariates). Numeric covariates, or the number of subjects
to draw with three standard normal ones.}
\item{beta}{Array with dimensions (3, covariates). Log hazard ratios per transition. It is needed with a data frame.}
\item{alpha}{Three numbers. The Weibull shapes and rates.}
\item{kappa}{Three numbers. The Weibull shapes and rates.}
\item{theta}{Number. The variance of the frailty, whose mean is 1. 0 means none.}
\item{follow_up}{Number or vector. When each subject is censored.}
\item{random_state}{Whole number. The seed. \code{set.seed} has no effect.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame. time1 and event1 for illness, time2 and event2 for death, and the covariates.
}
\seealso{
\code{\link{ptmess-package}}
}
