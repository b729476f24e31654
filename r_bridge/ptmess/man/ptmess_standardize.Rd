% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_standardize}
\alias{ptmess_standardize}
\title{
The risk of each event if everyone had each level of a treatment, like riskRegression's \code{ate}
}
\description{
The risk of each event if everyone had each level of a treatment, like riskRegression's \code{ate}.

The estimate is doubly robust: the mean out-of-sample prediction, corrected by its errors in those who had the level,
each weighted by the inverse of its chance. It is an effect if the model's other covariates hold every confounder, and
nothing that the treatment changed. Groups that do not overlap are an error.
}
\usage{
ptmess_standardize(x, name, new = NULL, times, weights = NULL, id = NULL,
    censoring = "auto", conf_level = 0.95, ...)
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{name}{String. The treatment: a column of the model with 2 to 10 levels, which is set at entry.}
\item{new}{Data frame. A cohort with its outcomes. The default is the training rows.}
\item{times}{Number or vector. When to give the cumulative incidence.}
\item{weights}{As for \code{\link{ptmess_evaluate}}. Censoring is modelled within each level.}
\item{id}{As for \code{\link{ptmess_evaluate}}. Censoring is modelled within each level.}
\item{censoring}{As for \code{\link{ptmess_evaluate}}. Censoring is modelled within each level.}
\item{conf_level}{Number. The coverage of the intervals.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: the risks of \code{\link{ptmess_standardize}}. \code{as.data.frame()} has event, group,
time, estimate, std_error, conf_low and conf_high, and \code{\link{ptmess_contrast}} the differences and ratios.
}
\seealso{
\code{\link{ptmess_app}}, \code{\link{ptmess_contrast}}, \code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}},
\code{\link{ptmess_explain}}, \code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}},
\code{\link{ptmess_partial_dependence}}, \code{\link{ptmess_plot}}, \code{\link{ptmess_predict}},
\code{\link{ptmess_recalibrate}}, \code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_transitions}},
\code{\link{ptmess_with_intervals}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
fit <- ptmess(Surv(dtime, death) ~ rx + age + extent, ptmess_load_colon(), method = "cox")
ptmess_contrast(ptmess_standardize(fit, "rx", times = 1826))
\dontshow{\}) # examplesIf}
}
