% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_app}
\alias{ptmess_app}
\title{
Serve a fit as a web calculator for one patient at a time
}
\description{
The form has the model's columns, the events so far and any dated measurements. The page loads nothing from the
network, and no entry is stored or logged. R is busy until you interrupt it, with Ctrl-C or Esc. Python needs the
extra \code{app}, which \code{\link{ptmess_setup}} installs.
}
\usage{
ptmess_app(x, title = NULL, labels = NULL, time_unit = NULL, horizon = NULL,
    host = "127.0.0.1", port = 0, launch.browser = interactive())
}
\arguments{
\item{x}{A fit of \code{\link{ptmess}}.}
\item{title}{String. The page's heading.}
\item{labels}{Named list. The text to show for columns and events, as in \code{list(nodes = "Positive lymph nodes")}.}
\item{time_unit}{String. The unit of the training data's times, in the plural, as in \code{"years"}. Nothing is
converted.}
\item{horizon}{Number. How far the page first looks ahead.}
\item{host}{The address to listen on. By default only this computer can reach it.}
\item{port}{The port; 0 takes a free one.}
\item{launch.browser}{Whether to open the page.}
}
\value{
\code{NULL}, invisibly.
}
\seealso{
\code{\link{ptmess_curves}}, \code{\link{ptmess_evaluate}}, \code{\link{ptmess_explain}},
\code{\link{ptmess_history_effects}}, \code{\link{ptmess_importance}}, \code{\link{ptmess_partial_dependence}},
\code{\link{ptmess_plot}}, \code{\link{ptmess_predict}}, \code{\link{ptmess_recalibrate}},
\code{\link{ptmess_risk_groups}}, \code{\link{ptmess_save}}, \code{\link{ptmess_standardize}},
\code{\link{ptmess_states}}, \code{\link{ptmess_summary}}, \code{\link{ptmess_terminal}}, \code{\link{ptmess_tidy}},
\code{\link{ptmess_to_bytes}}, \code{\link{ptmess_track}}, \code{\link{ptmess_transitions}},
\code{\link{ptmess_with_intervals}}, \code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
if (interactive()) {
  fit <- ptmess(Surv(rtime, recur) + Surv(dtime, death) ~ rx + age + nodes, ptmess_load_colon())
  ptmess_app(fit, labels = list(nodes = "Positive lymph nodes"), time_unit = "days")
}
\dontshow{\}) # examplesIf}
}
