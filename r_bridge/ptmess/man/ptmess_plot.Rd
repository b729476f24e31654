% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_plot}
\alias{ptmess_plot}
\title{
Plot a result
}
\description{
\emph{For any result:} Draw the result, on \code{ax} (one per panel) or on a new figure, and return the axes.

\emph{For the cross-validation of \code{\link{ptmess_compare}}:} C per event and method, with its standard deviation
over the folds.

\emph{For the models of \code{\link{ptmess_coxph}}:} The forest plot, on \code{ax} (one per event) or on a new figure.

A new figure of more than six events or transitions has a row for each, and a panel per coefficient.

\emph{For the curves of \code{\link{ptmess_survfit}}:} A panel per event, with confidence bands and censoring marks,
as survminer's \code{ggsurvplot}.

\emph{For the contributions of \code{\link{ptmess_explain}}:} For one subject, a waterfall from the mean to the
prediction; for several, a dot per subject and column.

There is a panel per event and time, with the columns that matter most.

\emph{For a fit of \code{\link{ptmess}}:} Each event's out-of-sample C, with its interval.

\emph{For scores by group:} A forest plot for each of the \code{metrics}: by default "concordance", "oe" and "slope".

It is for one \code{time}: by default the last, or the last from each landmark.

\emph{For a table set for publication:} The plot of the result that this table came from.

\emph{For the scores of \code{\link{ptmess_evaluate}} or \code{\link{ptmess_score}}:} Each metric against time, or
against the landmark if there are several, with a line per event.

If no event has exact times, it is the plot of \code{\link{ptmess_calibration}}.

\emph{For the curves of \code{ptmess_survfit(type = "state")}:} A panel per group, with the living stacked on the
dead, and no state that stays empty.

The arguments are those of \code{\link{ptmess_plot}}; \code{labels} renames states and groups.

\emph{For a fit's summary:} Each event's out-of-sample C, with its interval.

\emph{For a table:} Draw the table, on \code{ax} (one per panel) or on a new figure, and return the axes.

\emph{For the risks of \code{\link{ptmess_track}}:} One subject's markers above the risk of each event, with the
events and the end of follow-up marked.
}
\usage{
ptmess_plot(x, at_risk = TRUE, xlim = NULL, times = NULL, xlabel = NULL, ylabel = NULL,
    labels = NULL, p_value = FALSE, metrics = NULL, time = NULL, subject = NULL,
    markers = NULL, ...)
}
\arguments{
\item{x}{Any result.}
\item{at_risk}{TRUE or FALSE. Write the numbers at risk of up to ten groups under the ticks. They follow later changes
to the axis.}
\item{xlim}{Two numbers. The first and last time to show.}
\item{times}{Vector. Where the ticks and the numbers at risk stand.}
\item{xlabel}{String. The titles of the axes.}
\item{ylabel}{String. The titles of the axes.}
\item{labels}{Vector or named list. A name for each group, or new names for some groups and events, as in
\code{list("sex=F" = "Women")}.}
\item{p_value}{TRUE or FALSE. Write the P value of \code{\link{ptmess_gray}} on incidence curves, and of
\code{\link{ptmess_logrank}} on others. The test uses all follow-up, whatever \code{xlim} is.}
\item{metrics}{The names of the measures to show.}
\item{time}{A time from the origin, in the unit of the outcomes.}
\item{subject}{The subject's id. The default is the first in the table, and the title says so.}
\item{markers}{String or character vector. The default is the model's first four that were measured on this subject,
taking first those that change.}
\item{...}{The arguments of \code{\link{plot.ptmess_result}}, such as \code{main} and \code{file}.}
}
\details{
This is \code{plot(x, ...)}. Each kind of result takes some of the arguments.
}
\value{
\code{x}, invisibly.
}
\seealso{
\code{\link{ptmess-package}}
}
