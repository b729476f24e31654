% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_baseline}
\alias{ptmess_baseline}
\title{
The cumulative hazard where all columns of the model are 0
}
\description{
The cumulative hazard where all columns of the model are 0, as R's \code{basehaz(fit, centered = FALSE)}.
}
\usage{
ptmess_baseline(x, ...)
}
\arguments{
\item{x}{The models of \code{\link{ptmess_coxph}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, stratum, time and cumulative_hazard, at each
observed time.
}
\seealso{
\code{\link{ptmess_anova}}, \code{\link{ptmess_glance}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_predict}},
\code{\link{ptmess_subgroups}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_vcov}}, \code{\link{ptmess_zph}},
\code{\link{ptmess-package}}
}
