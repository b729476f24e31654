% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_subgroups}
\alias{ptmess_subgroups}
\title{
The treatment's hazard ratios within subgroups, with tests of interaction
}
\description{
The treatment's hazard ratios within subgroups, with tests of interaction: a trial's forest plot.

Each ratio is that of the same model on the subgroup's rows. The test is Wald's, that all of a variable's levels share
their ratios. A row with a missing \code{by} value is left out for that variable only.
}
\usage{
ptmess_subgroups(x, treatment, by, ...)
}
\arguments{
\item{x}{The models of \code{\link{ptmess_coxph}}.}
\item{treatment}{String. A factor or a 0/1 term of the model, outside any interaction. Each arm is compared with the
first.}
\item{by}{String or character vector. Columns of the data, in the formula or not, or expressions such as \code{"age >
60"}. A model from \code{readRDS} has only the formula's columns.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
A \code{\link{ptmess_result}}: a table. \code{as.data.frame()} has event, by, level, group (the arm) and reference;
the subjects and events of those two, as n, n_event, n_reference and n_event_reference; estimate (the log hazard
ratio), std_error, hazard_ratio, conf_low, conf_high and p_interaction. The rows in which by is "Overall" are the
model's own.
}
\seealso{
\code{\link{ptmess_anova}}, \code{\link{ptmess_baseline}}, \code{\link{ptmess_glance}}, \code{\link{ptmess_plot}},
\code{\link{ptmess_predict}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess_vcov}}, \code{\link{ptmess_zph}},
\code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
models <- ptmess_coxph(Surv(dtime, death) ~ rx, ptmess_load_colon())
ptmess_subgroups(models, "rx", by = c("sex", "age > 60"))
\dontshow{\}) # examplesIf}
}
