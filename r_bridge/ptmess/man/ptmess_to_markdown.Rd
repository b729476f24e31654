% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_to_markdown}
\alias{ptmess_to_markdown}
\title{
The result as Markdown, with pipe tables
}
\description{
The result as Markdown, with pipe tables.
}
\usage{
ptmess_to_markdown(x, ...)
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
