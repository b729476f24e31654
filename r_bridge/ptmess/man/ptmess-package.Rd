\name{ptmess-package}
\alias{ptmess-package}
\alias{ptmess_call}
\alias{print.ptmess_longitudinal}
\title{Survival analysis of several events}
\description{
Start with \code{\link{ptmess_setup}}, and then \code{vignette("transplant", package = "ptmess")}.
\tabular{ll}{
Observed curves \tab \code{\link{ptmess_survfit}}, \code{\link{ptmess_at}}, \code{\link{ptmess_logrank}},
  \code{\link{ptmess_gray}}, \code{\link{ptmess_contrast}} \cr
Hazard ratios \tab \code{\link{ptmess_coxph}}, \code{\link{ptmess_zph}}, \code{\link{ptmess_subgroups}} \cr
Prediction \tab \code{\link{ptmess}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_explain}},
  \code{\link{ptmess_standardize}} \cr
Accuracy \tab \code{\link{ptmess_evaluate}}, \code{\link{ptmess_compare}}, \code{\link{ptmess_score}} \cr
Repeated measurements \tab \code{\link{ptmess_longitudinal}}, \code{\link{ptmess_track}} \cr
Imputed data \tab \code{\link{ptmess_pool}} \cr
Sharing \tab \code{\link{ptmess_journal}}, \code{\link{ptmess_save}}, \code{\link{ptmess_load}}, \code{\link{ptmess_app}}
}
\code{ptmess_evaluate(fit, new)} is also \code{fit$evaluate(new)}, and so for every function of a result.
\code{ptmess_call} calls a function by its Python name. Bad input raises an error of class \code{ptmess_error}.
}
\usage{ptmess_call(.name, ...)}
\arguments{
\item{.name}{A Python function, such as \code{"score"} or \code{"datasets.load_colon"}.}
\item{...}{Its arguments.}
}
\value{A \code{\link{ptmess_result}} or a data frame.}
