% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_glance}
\alias{ptmess_glance}
\title{
A row per event, as \code{broom::glance}
}
\description{
A row per event, as \code{broom::glance}.

The columns are event, n, n_event, n_dropped (rows with a missing value), log_likelihood, and Wald's test that all
coefficients are 0: statistic, df and p_value.
}
\usage{
ptmess_glance(x, ...)
}
\arguments{
\item{x}{The models of \code{\link{ptmess_coxph}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_anova}}, \code{\link{ptmess_baseline}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_predict}},
\code{\link{ptmess_subgroups}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_vcov}}, \code{\link{ptmess_zph}},
\code{\link{ptmess-package}}
}
