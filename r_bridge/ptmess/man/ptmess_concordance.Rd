% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_concordance}
\alias{ptmess_concordance}
\title{
Harrell's or Uno's C per event
}
\description{
Harrell's or Uno's C per event, as R's \code{concordance(reverse = TRUE)}.

Other events count as censoring, so C measures how well \code{risk} ranks the cause-specific hazard. For an event that
is seen only at visits, Harrell's C counts the pairs whose order is known.
}
\usage{
ptmess_concordance(formula, data, risk, method = "harrell", horizon = NULL,
    weights = NULL, id = NULL, ...)
}
\arguments{
\item{formula}{A formula or a string. One or more \code{Surv()} on the left. On the right, only \code{cluster(id)} is
used.}
\item{data}{Data frame. One row per subject.}
\item{risk}{Data frame, vector, array or string. Higher for an earlier event. A column per event, as
\code{\link{ptmess_predict}} returns; or one score, or the name of a column, for all events. Data frames are matched
by row name, and vectors by position.}
\item{method}{One of "harrell", "uno". \code{"uno"} is R's \code{timewt = "n/G2"}.}
\item{horizon}{Number. Count only the events up to and at this time: R's \code{ymax}. One seen at visits must have
been seen by then.}
\item{weights}{String or vector. Sampling weights. They are scaled to mean 1 for the pair counts.}
\item{id}{String. The column that names the subject, where each has several \code{Surv(start, stop, status)} rows.
\code{risk} may change between them, and the standard error is by subject.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, estimate, std_error, conf_low, conf_high,
and the pair counts concordant, discordant, tied_risk, tied_time and tied_both.
}
\seealso{
\code{\link{ptmess_plot}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
ptmess_concordance(Surv(dtime, death) ~ 1, ptmess_load_colon(), risk = "age")
\dontshow{\}) # examplesIf}
}
