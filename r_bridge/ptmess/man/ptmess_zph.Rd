% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_zph}
\alias{ptmess_zph}
\title{
The test of proportional hazards for each term and for all
}
\description{
The test of proportional hazards for each term and for all, as R's \code{cox.zph}.
}
\usage{
ptmess_zph(x, transform = "km", ...)
}
\arguments{
\item{x}{The models of \code{\link{ptmess_coxph}}.}
\item{transform}{One of "km", "rank", "identity", "log". The scale of time on which a coefficient is tested for a
linear trend.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, term, statistic, df and p_value. Where the
standard errors are robust, so is the test. Under weights, clusters or recurrent events, naive_statistic is that of
\code{cox.zph}, which takes the rows as independent and is no chi-square there. \code{\link{ptmess_plot}} shows each
log hazard ratio over time.
}
\seealso{
\code{\link{ptmess_anova}}, \code{\link{ptmess_baseline}}, \code{\link{ptmess_glance}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_subgroups}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_vcov}},
\code{\link{ptmess-package}}
}
