% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_journal}
\alias{ptmess_journal}
\title{
The result as a journal prints it, much as gtsummary does in R
}
\description{
The result as a journal prints it, much as gtsummary does in R.

An estimate and its limits share a cell, as in "0.68 (0.55 to 0.84)", and up to six groups stand side by side. P
values have two decimals, three below 0.1, and end at "<0.001" and ">0.99".
}
\usage{
ptmess_journal(x, digits = NULL, ...)
}
\arguments{
\item{x}{Any result.}
\item{digits}{Whole number. The decimals of the estimates. The default is two, fewer from 10, and more where the
limits are close.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table set for publication. It prints, and has \code{\link{ptmess_to_html}},
\code{\link{ptmess_to_markdown}} and \code{\link{ptmess_to_latex}}. \code{as.data.frame()} has the cells as text.
}
\seealso{
\code{\link{ptmess_plot}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
