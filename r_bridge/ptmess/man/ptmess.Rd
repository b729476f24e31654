% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess}
\alias{ptmess}
\title{
Fit one model for all the events in an R formula
}
\description{
Fit one model for all the events in an R formula.
}
\usage{
ptmess(formula, data, ..., weights = NULL, subset = NULL, cluster = NULL)
}
\arguments{
\item{formula}{A formula or a string. One \code{Surv(time, status)} or \code{Surv(entry, time, status)} per event,
joined by \code{+}; then \code{~} and the covariates, where \code{.} stands for all other columns. \code{cluster(id)}
keeps related rows together. With a table of events, \code{First(kind)} and \code{Recur(kind)} are outcomes too. An
event that is seen only at visits is \code{Surv(left, right, type = 'interval2')}, with \code{entry =} for delayed
entry.}
\item{data}{Data frame or the result of ptmess_longitudinal(). One row per subject, or the repeated measurements of
\code{\link{ptmess_longitudinal}}. Rows with missing covariates are kept, and a row that lacks one outcome still
serves the others.}
\item{...}{The further arguments below, by name.}
\item{weights}{String or vector. Sampling weights. Their scale changes nothing, and weight 0 leaves a row out.}
\item{subset}{The rows to use: an expression, which is evaluated in \code{data}. Unlike in R, default knots,
\code{scale} and \code{poly} come from these rows alone.}
\item{cluster}{The column that groups related rows, as \code{cluster()} in the formula does.}
}
\section{Further arguments}{
\describe{
\item{\code{method = "hybrid"}}{One of "hybrid", "forest", "cox", "paper", "paper-independent". \code{"hybrid"} blends
a forest, boosting, additive and linear models and a Gaussian process; \code{"forest"} is its forest alone. The
paper's methods are scikit-learn random forests, one for all events or one for each. \code{"cox"} is the model of
\code{\link{ptmess_coxph}}, with its splines, strata and offsets.}
\item{\code{encoding = NULL}}{One of "expected", "paper". See \code{\link{ptmess_encode}}. The default is
\code{"paper"} for the paper's methods, and otherwise \code{"expected"}.}
\item{\code{terminal = "auto"}}{"auto", vector or named list. Which events rule out others, as death does relapse.
\code{"auto"} reads it from the data. A character vector names the events that rule out all others, and a named list
maps each to those that it rules out. Any other event only censors. This changes probabilities, not risk scores.}
\item{\code{id = NULL}}{String. The column that names the subject, where each has several \code{Surv(start, stop,
status)} rows. A covariate that changes between them is a marker, measured at each start. Results have a row per
subject.}
\item{\code{n_trees = NULL}}{Whole number. The trees in the forest: by default 64 in the hybrid, and otherwise 200.
Under 2,000 rows the built-in forest is grown up to three times.}
\item{\code{random_state = 0}}{Whole number. The seed. With one seed, the same rows give the same result, whatever
their order and \code{n_jobs}. \code{set.seed} has no effect.}
\item{\code{n_jobs = -1}}{Whole number. The number of threads; -1 is one per core.}
\item{\code{progress = TRUE}}{TRUE or FALSE. Whether a fit that takes over two seconds shows a progress bar.}
}
}
\value{
A \code{\link{ptmess_result}}: a fit of \code{\link{ptmess}}.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_transitions}},
\code{\link{ptmess_with_intervals}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
colon <- ptmess_load_colon()
fit <- ptmess(Surv(rtime, recur) + Surv(dtime, death) ~ rx + age + nodes, colon, method = "cox")
summary(fit)
predict(fit, colon[1:2, ], type = "incidence", times = 1826)
\dontshow{\}) # examplesIf}
}
