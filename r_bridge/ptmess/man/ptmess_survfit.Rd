% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_survfit}
\alias{ptmess_survfit}
\title{
Kaplan-Meier or Aalen-Johansen curves per event or state
}
\description{
Kaplan-Meier or Aalen-Johansen curves per event or state, as R's \code{survfit}.
}
\usage{
ptmess_survfit(formula, data, ..., weights = NULL, id = NULL, subset = NULL,
    cluster = NULL, conf.type = NULL, conf.int = NULL)
}
\arguments{
\item{formula}{A formula or a string. One or more \code{Surv()} on the left. On the right, \code{1} or the variables
that form groups, and optionally \code{cluster(id)}. Beside them, \code{strata(centre)} stratifies the tests and
leaves the curves pooled; alone, it forms the groups. Rows whose group or stratum is missing are left out and counted.
An event seen only at visits, \code{Surv(left, right, type = "interval2")}, gets Turnbull's curve. If death can hide
it, the curves come from a Markov model with smooth hazards, and the default type is "incidence".}
\item{data}{Data frame. One row per subject, unless \code{id} is given.}
\item{...}{The further arguments below, by name.}
\item{weights}{String or vector. Sampling weights. Standard errors are then robust, and the counts remain counts of
rows.}
\item{id}{String. The column that names the subject, where each has several rows of \code{Surv(start, stop, status)}.
A split is no censoring, and n counts subjects. Kaplan-Meier curves and mean counts allow gaps, groups that change,
and events that recur; for those, errors are robust.}
\item{subset}{The rows to use: an expression, which is evaluated in \code{data}. Unlike in R, default knots,
\code{scale} and \code{poly} come from these rows alone.}
\item{cluster}{The column that groups related rows, as \code{cluster()} in the formula does.}
\item{conf.type}{survival's name for \code{conf_type}.}
\item{conf.int}{survival's name for \code{conf_level}.}
}
\section{Further arguments}{
\describe{
\item{\code{type = NULL}}{One of "survival", "incidence", "event-free", "state", "count". "survival" is Kaplan-Meier,
which treats the other events as censoring, and "incidence" is Aalen-Johansen, which lets them compete. "event-free"
is the chance of neither the event nor one that rules it out, as in \code{predict(type = "survival")}. "state" is the
multi-state Aalen-Johansen estimate, in which events on one day make one jump. "count" is the mean number of each
event that recurs, which a terminal event ends, with robust limits on the log scale; the other events get Kaplan-Meier
curves. The default is count for \code{Recur()} or an event that some subject has twice, incidence for a factor status
or when \code{terminal} is given, and otherwise survival.}
\item{\code{terminal = NULL}}{"auto", vector or named list. Except for Kaplan-Meier, the events that rule out others;
see \code{\link{ptmess}}. The default is \code{"auto"}.}
\item{\code{landmark = NULL}}{Number. For states: start at this time, with those who are still at risk of some event
after it. Times still count from the origin.}
\item{\code{history = NULL}}{Character vector. With a landmark: keep those who have had just these events by then;
\code{list()} for none.}
\item{\code{states = NULL}}{Named list. For states: those to merge, as in \code{list(relapsed = "recur", dead =
"death")}; see \code{\link{ptmess_predict}}. The estimates are sums, with the errors of those sums, and a move within
a merged state is no arrival.}
\item{\code{conf_type = "log"}}{One of "log", "log-log", "plain". The scale of the intervals.}
\item{\code{conf_level = 0.95}}{Number. Their coverage.}
}
}
\value{
A \code{\link{ptmess_result}}: the curves of \code{\link{ptmess_survfit}}.
}
\seealso{
\code{\link{ptmess_at}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_gray}}, \code{\link{ptmess_logrank}},
\code{\link{ptmess_mean_count}}, \code{\link{ptmess_median}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_rmst}},
\code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
curves <- ptmess_survfit(Surv(rtime, recur) + Surv(dtime, death) ~ rx, ptmess_load_colon(),
                         type = "incidence")
ptmess_at(curves, 1826)
ptmess_gray(curves)
ptmess_contrast(curves, at = 1826)
\dontshow{\}) # examplesIf}
}
