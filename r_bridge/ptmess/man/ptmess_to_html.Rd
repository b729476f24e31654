% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_to_html}
\alias{ptmess_to_html}
\title{
The result as an HTML fragment
}
\description{
The result as an HTML fragment.
}
\usage{
ptmess_to_html(x, ...)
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
