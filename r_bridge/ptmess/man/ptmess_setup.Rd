\name{ptmess_setup}
\alias{ptmess_setup}
\title{Get a Python that has ptmess}
\description{
Has \code{reticulate::py_require} install the Python package, and a Python if need be, into reticulate's cache.
Call it once in each session, before any other use of Python. Only the first time needs to download anything.
}
\usage{ptmess_setup(source)}
\arguments{
\item{source}{A wheel of ptmess, the folder with its \file{pyproject.toml}, or its git URL. ptmess is not on PyPI, so a
  bare name is refused.}
}
\details{
With \env{PTMESS_SOURCE} in \file{.Renviron}, or \code{options(ptmess.source = )}, the first call of any function does
this by itself.

A Python that you chose for reticulate, as with \env{RETICULATE_PYTHON}, comes first. Nothing is installed into it, so
it must have ptmess.
}
\value{The path of the Python, invisibly.}
\examples{
\dontrun{ptmess_setup("~/Downloads/ptmess-0.3.0-py3-none-any.whl")}
}
