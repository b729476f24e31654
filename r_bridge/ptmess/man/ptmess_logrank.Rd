% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_logrank}
\alias{ptmess_logrank}
\title{
Per event, a test that the groups share one cause-specific hazard
}
\description{
\emph{For the curves of \code{\link{ptmess_survfit}}:} Per event, a test that the groups share one cause-specific
hazard, as R's \code{survdiff}.

With \code{strata()} in the formula, groups are compared within strata. Under weights or clusters it is the robust
score test of \code{coxph}, with Breslow ties.

\emph{For curves of events seen only at visits:} As \code{\link{ptmess_logrank}}, but an event seen at visits gets
Wald's test of \code{\link{ptmess_coxph}} on the groups.
}
\usage{
ptmess_logrank(x, rho = 0, trend = FALSE, pairwise = FALSE, adjust = "holm", ...)
}
\arguments{
\item{x}{The curves of \code{\link{ptmess_survfit}}.}
\item{rho}{Number. An event at t counts S(t-) ** rho, with the pooled Kaplan-Meier curve. 1 stresses early
differences.}
\item{trend}{TRUE or FALSE or vector. Test for a trend along these numbers, on one degree of freedom. TRUE takes the
values of a numeric variable, or 1, 2, ... for the levels of a factor.}
\item{pairwise}{TRUE or FALSE. Test each pair of groups on its own rows, as survminer's \code{pairwise_survdiff}.}
\item{adjust}{String. How to adjust the p-values of an event's pairs: a method of R's \code{p.adjust}, or one of
"sidak", "holm-sidak", "simes-hochberg", "fdr_bh" and "fdr_by" from statsmodels' \code{multipletests}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. event, statistic, df and p_value. Pairs add group, reference and p_adjusted.
}
\seealso{
\code{\link{ptmess_at}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_gray}}, \code{\link{ptmess_mean_count}},
\code{\link{ptmess_median}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_rmst}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess-package}}
}
