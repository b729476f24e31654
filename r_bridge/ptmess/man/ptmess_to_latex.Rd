% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_to_latex}
\alias{ptmess_to_latex}
\title{
The result as LaTeX that needs no packages
}
\description{
The result as LaTeX that needs no packages.
}
\usage{
ptmess_to_latex(x, ...)
}
\arguments{
\item{x}{Any result.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
String.
}
\seealso{
\code{\link{ptmess-package}}
}
