% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_gray}
\alias{ptmess_gray}
\title{
Per event, Gray's test that the groups share one cumulative incidence
}
\description{
\emph{For the curves of \code{\link{ptmess_survfit}}:} Per event, Gray's test that the groups share one cumulative
incidence, as R's \code{cmprsk::cuminc}.

The arguments, the columns and \code{strata()} are those of \code{\link{ptmess_logrank}}, but an event at t counts (1
- F(t-)) ** rho, with the pooled incidence. Under weights or clusters the variance is the infinitesimal jackknife's.
Under delayed entry every group must have someone at risk from the first event on; otherwise the test is NA, and the
table says why.

\emph{For curves of events seen only at visits:} Refused, as it needs exact times.
}
\usage{
ptmess_gray(x, rho = 0, trend = FALSE, pairwise = FALSE, adjust = "holm", ...)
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
A \code{\link{ptmess_result}}: a table.
}
\seealso{
\code{\link{ptmess_at}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_logrank}}, \code{\link{ptmess_mean_count}},
\code{\link{ptmess_median}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_rmst}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess-package}}
}
