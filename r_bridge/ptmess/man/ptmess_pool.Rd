% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_pool}
\alias{ptmess_pool}
\title{
Combine the results of one analysis on several imputed data sets by Rubin's rules
}
\description{
Combine the results of one analysis on several imputed data sets by Rubin's rules, as R's \code{mice::pool}.

Ratios are pooled as logarithms, probabilities on the complementary log-log scale, C, AUC and Brier scores as logits,
and differences and areas as they are. Limits and tests have Barnard and Rubin's degrees of freedom.
}
\usage{
ptmess_pool(results)
}
\arguments{
\item{results}{A list with one result per imputation, all of one kind: from \code{\link{ptmess_coxph}},
\code{\link{ptmess_subgroups}}, \code{\link{ptmess_concordance}}, \code{\link{ptmess_score}},
\code{\link{ptmess_evaluate}}, \code{summary}, \code{\link{ptmess_history_effects}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_at}}, \code{\link{ptmess_rmst}}, \code{\link{ptmess_mean_count}} or \code{\link{ptmess_contrast}}.}
}
\value{
A \code{\link{ptmess_result}}: a table. With the results' own columns. Counts, and other numbers without an error, are
means over the imputations. An estimate that any result lacks is missing.
}
\seealso{
\code{\link{ptmess_plot}}, \code{\link{ptmess_tidy}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
# With mice, the tables are complete(imputed, "all").
colon <- ptmess_load_colon()
tables <- lapply(1:3, function(k) {
  missing <- is.na(colon$nodes)
  colon$nodes[missing] <- sample(colon$nodes[!missing], sum(missing))
  colon
})
ptmess_pool(lapply(tables, function(d) ptmess_coxph(Surv(dtime, death) ~ rx + nodes, d)))
\dontshow{\}) # examplesIf}
}
