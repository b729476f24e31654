% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_compare}
\alias{ptmess_compare}
\title{
Cross-validate several methods on the same folds
}
\description{
Cross-validate several methods on the same folds.

Curves, scores, bins and levels are learned inside each training fold.
}
\usage{
ptmess_compare(formula, data, ..., weights = NULL)
}
\arguments{
\item{formula}{As for \code{\link{ptmess}}. With repeated measurements the folds take whole subjects, and \code{"cox"}
is a Cox model of the last values. Predictions are then always from landmarks: by default, round numbers near the
10th, 30th and 50th percentiles of the event times, with a horizon near the median time from them to the later
events.}
\item{data}{As for \code{\link{ptmess}}. With repeated measurements the folds take whole subjects, and \code{"cox"} is
a Cox model of the last values. Predictions are then always from landmarks: by default, round numbers near the 10th,
30th and 50th percentiles of the event times, with a horizon near the median time from them to the later events.}
\item{...}{The further arguments below, by name.}
\item{weights}{As for \code{\link{ptmess}}.}
}
\section{Further arguments}{
\describe{
\item{\code{methods = c("hybrid", "cox")}}{Vector or named list. Any \code{method} of \code{\link{ptmess}}, such as
\code{"cox"}; \code{"rsf"}, scikit-survival's random survival forest; and \code{"ipcw"}, a forest that classifies
"event by the median event time". A named list gives a method a name. To give it covariates of its own, write it as
\code{list(method = "cox", formula = "~ age + stage")}. It keeps the outcomes and the cluster() of \code{formula}.}
\item{\code{folds = 5}}{Whole number, string or vector. How many folds to draw, of whole clusters and stratified by
the rarest event; or each row's fold, as a column name or a vector. Where many rows are repeated, each copy joins the
fold of the first. With a column of centres this is internal-external validation: see \code{\link{ptmess_by_fold}}.}
\item{\code{repeats = 1}}{Whole number. How often to draw the folds.}
\item{\code{reference = NULL}}{String. The method that differences are taken from. The default is the first.}
\item{\code{times = NULL}}{Vector. Also give the mean Brier score at these times, for all methods but \code{"rsf"} and
\code{"ipcw"}. If an event is seen only at visits, there is C alone, without times or a landmark.}
\item{\code{landmark = NULL}}{Compare predictions from one landmark or several, as in \code{\link{ptmess_evaluate}},
whose default \code{times} then apply. Each method is fitted once per fold, to all follow-up, and scored at every
landmark. \code{"rsf"} and \code{"ipcw"} cannot be updated. \code{.} leaves out columns named here.}
\item{\code{history = NULL}}{Compare predictions from one landmark or several, as in \code{\link{ptmess_evaluate}},
whose default \code{times} then apply. Each method is fitted once per fold, to all follow-up, and scored at every
landmark. \code{"rsf"} and \code{"ipcw"} cannot be updated. \code{.} leaves out columns named here.}
\item{\code{horizon = NULL}}{Compare predictions from one landmark or several, as in \code{\link{ptmess_evaluate}},
whose default \code{times} then apply. Each method is fitted once per fold, to all follow-up, and scored at every
landmark. \code{"rsf"} and \code{"ipcw"} cannot be updated. \code{.} leaves out columns named here.}
\item{\code{terminal = "auto"}}{As for \code{\link{ptmess}}.}
\item{\code{id = NULL}}{As for \code{\link{ptmess}}.}
\item{\code{censoring = "auto"}}{"auto", "marginal" or formula. The weights of the Brier score, as in
\code{\link{ptmess_evaluate}}. All methods share them.}
\item{\code{n_trees = NULL}}{As for \code{\link{ptmess}}.}
\item{\code{random_state = 0}}{As for \code{\link{ptmess}}. \code{set.seed} has no effect.}
\item{\code{n_jobs = -1}}{As for \code{\link{ptmess}}.}
\item{\code{progress = TRUE}}{As for \code{\link{ptmess}}.}
}
}
\value{
A \code{\link{ptmess_result}}: the cross-validation of \code{\link{ptmess_compare}}.
}
\seealso{
\code{\link{ptmess_by_fold}}, \code{\link{ptmess_calibration_curve}}, \code{\link{ptmess_folds}},
\code{\link{ptmess_net_benefit}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
ptmess_compare(Surv(dtime, death) ~ rx + age + nodes, ptmess_load_colon(), folds = 3,
               methods = list(full = "cox", age = list(method = "cox", formula = ~ age)))
\dontshow{\}) # examplesIf}
}
