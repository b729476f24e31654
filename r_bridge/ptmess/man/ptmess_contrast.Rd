% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_contrast}
\alias{ptmess_contrast}
\title{
Each group against the first, as a difference and as a ratio
}
\description{
\emph{For the curves of \code{\link{ptmess_survfit}}:} Each group against the first, as a difference and as a ratio.
Give one of \code{at} and \code{rmst}.

Limits and p-values are Wald's, on the log scale for a ratio, as in R's \code{survRM2::rmst2}. They allow for clusters
that span groups. Past a group's follow-up the contrast is NA.

\emph{For curves of mean counts:} \code{\link{ptmess_contrast}}, for the events that happen once.

\emph{For the risks of \code{\link{ptmess_standardize}}:} Each level against the first, as a difference and as a
ratio, with the columns of \code{\link{ptmess_contrast}}.
}
\usage{
ptmess_contrast(x, at = NULL, rmst = NULL, ...)
}
\arguments{
\item{x}{The curves of \code{\link{ptmess_survfit}}; or the risks of \code{\link{ptmess_standardize}}.}
\item{at}{Number or vector. Compare the survival or incidence at these times.}
\item{rmst}{Number or vector. Compare the areas under the curves up to these times; see \code{\link{ptmess_rmst}}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. event, group, reference, time, contrast ("difference" or "ratio"), estimate,
std_error, conf_low, conf_high and p_value. Its plot shows the differences.
}
\seealso{
\code{\link{ptmess_at}}, \code{\link{ptmess_gray}}, \code{\link{ptmess_logrank}}, \code{\link{ptmess_mean_count}},
\code{\link{ptmess_median}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_rmst}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess-package}}
}
