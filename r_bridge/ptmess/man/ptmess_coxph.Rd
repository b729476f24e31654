% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_coxph}
\alias{ptmess_coxph}
\title{
Hazard ratios for every event of the formula
}
\description{
Hazard ratios for every event of the formula, as R's \code{coxph} and \code{cmprsk::crr}.
}
\usage{
ptmess_coxph(formula, data, ..., weights = NULL, id = NULL, subset = NULL,
    cluster = NULL)
}
\arguments{
\item{formula}{A formula or a string. One or more \code{Surv()} on the left. On the right, covariates and
interactions, and optionally \code{strata()}, \code{offset()} and \code{cluster()}. Each level of a factor is compared
with the first, except in \code{ordered()}. \code{Recur()} gives rate ratios with robust errors (Andersen and Gill).
For \code{First()}, subjects who had the event by time 0 are not at risk. As in R, rows with a missing value are left
out and counted. An event seen only at visits, \code{Surv(left, right, type = "interval2")}, gets proportional hazards
on a smooth baseline, by the likelihood of the intervals. Beside a death, its ratios are of the hazard among the
living.}
\item{data}{Data frame or the result of ptmess_longitudinal(). One row per subject, or several with \code{id}. With
\code{\link{ptmess_longitudinal}} data, each marker's last value is carried forward, as by R's \code{tmerge}, and the
time before its first value is left out. Markers need the type "transition", or "cause-specific" without
\code{terminal}.}
\item{...}{The further arguments below, by name.}
\item{weights}{String or vector. Sampling weights. Standard errors are then robust, and the counts remain counts of
rows.}
\item{id}{String. The column that names the subject, where each has several \code{Surv(start, stop, status)} rows. As
in R, errors are robust if a subject has the event more than once. \code{cluster(id)} serves too, and is always
robust.}
\item{subset}{The rows to use: an expression, which is evaluated in \code{data}. Unlike in R, default knots,
\code{scale} and \code{poly} come from these rows alone.}
\item{cluster}{The column that groups related rows, as \code{cluster()} in the formula does.}
}
\section{Further arguments}{
\describe{
\item{\code{type = "cause-specific"}}{One of "cause-specific", "fine-gray", "transition". "cause-specific" models each
event's hazard, with the other events as censoring. "fine-gray" models its cumulative incidence, with the terminal
events competing. "transition" fits one model for each move between states, on the time since the origin.}
\item{\code{ties = NULL}}{One of "efron", "breslow". The default is Efron's method, as in \code{coxph}; for Fine-Gray
it is Breslow's, as in \code{crr}.}
\item{\code{terminal = NULL}}{"auto", vector or named list. The events that rule out others; see \code{\link{ptmess}}.
By default a cause-specific model takes each \code{Surv()} as recorded, and the others use \code{"auto"}.}
\item{\code{conf_level = 0.95}}{Number. The coverage of the intervals.}
}
}
\details{
For \code{coef}, \code{predict} and the other generics, see \code{\link{coef.ptmess_coxph}}.
}
\value{
A \code{\link{ptmess_result}}: the models of \code{\link{ptmess_coxph}}. With \code{as.data.frame()},
\code{\link{ptmess_journal}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_anova}}, \code{\link{ptmess_zph}},
\code{\link{ptmess_glance}}, \code{\link{ptmess_vcov}}, \code{\link{ptmess_baseline}}, \code{\link{ptmess_subgroups}}
and \code{\link{ptmess_predict}}. What \code{saveRDS} keeps of it holds the formula's columns, and no others.
}
\seealso{
\code{\link{ptmess_anova}}, \code{\link{ptmess_baseline}}, \code{\link{ptmess_glance}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_subgroups}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_vcov}},
\code{\link{ptmess_zph}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
models <- ptmess_coxph(Surv(rtime, recur) + Surv(dtime, death) ~ rx + age, ptmess_load_colon())
ptmess_journal(models)
ptmess_zph(models)
\dontshow{\}) # examplesIf}
}
