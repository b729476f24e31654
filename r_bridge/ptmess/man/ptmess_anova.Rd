% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_anova}
\alias{ptmess_anova}
\title{
A test of each term with all its levels, given the other terms, and a GLOBAL one of all terms
}
\description{
A test of each term with all its levels, given the other terms, and a GLOBAL one of all terms.
}
\usage{
ptmess_anova(x, test = "wald", ...)
}
\arguments{
\item{x}{The models of \code{\link{ptmess_coxph}}.}
\item{test}{One of "wald", "lr". "lr" is the likelihood-ratio test, as R's \code{drop1(fit, test = "Chisq")}. It also
serves where a coefficient is infinite, but not under weights, clusters or Fine-Gray's model.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, term, statistic, df and p_value. As in
\code{drop1}, a term within an interaction has no row: its test would hold only where the other variable is 0 or at
its reference level.
}
\seealso{
\code{\link{ptmess_baseline}}, \code{\link{ptmess_glance}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_predict}},
\code{\link{ptmess_subgroups}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_vcov}}, \code{\link{ptmess_zph}},
\code{\link{ptmess-package}}
}
