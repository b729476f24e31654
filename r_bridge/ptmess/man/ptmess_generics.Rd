\name{ptmess_generics}
\alias{ptmess_generics}
\alias{glance}
\alias{anova.ptmess_coxph}
\alias{anova.ptmess_result}
\alias{coef.ptmess_coxph}
\alias{coef.ptmess_result}
\alias{confint.ptmess_coxph}
\alias{confint.ptmess_result}
\alias{df.residual.ptmess_coxph}
\alias{df.residual.ptmess_result}
\alias{fitted.ptmess}
\alias{fitted.ptmess_coxph}
\alias{fitted.ptmess_result}
\alias{formula.ptmess_result}
\alias{glance.ptmess}
\alias{glance.ptmess_coxph}
\alias{glance.ptmess_result}
\alias{glance.ptmess_survfit}
\alias{logLik.ptmess_coxph}
\alias{logLik.ptmess_result}
\alias{median.ptmess_survfit}
\alias{nobs.ptmess}
\alias{nobs.ptmess_coxph}
\alias{nobs.ptmess_result}
\alias{nobs.ptmess_survfit}
\alias{predict.ptmess_coxph}
\alias{predict.ptmess_result}
\alias{quantile.ptmess_result}
\alias{quantile.ptmess_survfit}
\alias{residuals.ptmess_coxph}
\alias{residuals.ptmess_result}
\alias{tidy.ptmess_coxph}
\alias{tidy.ptmess_survfit}
\alias{update.ptmess_result}
\alias{vcov.ptmess_coxph}
\alias{vcov.ptmess_result}
\title{The generics of survival and broom}
\description{
Cox models and curves answer R's generics with the names, shapes and scales of \pkg{survival} and \pkg{broom}.
A generic that has no meaning for a result, an unknown argument and an unknown \code{$name} are errors.
}
\usage{
\method{coef}{ptmess_coxph}(object, ...)
\method{vcov}{ptmess_coxph}(object, complete = TRUE, ...)
\method{confint}{ptmess_coxph}(object, parm, level = 0.95, ...)
\method{logLik}{ptmess_coxph}(object, ...)
\method{anova}{ptmess_coxph}(object, ..., test = "Chisq")
\method{residuals}{ptmess_coxph}(object, type = "martingale", ...)
\method{fitted}{ptmess_coxph}(object, ...)
\method{predict}{ptmess_coxph}(object, newdata = NULL, type = "lp", se.fit = FALSE,
        reference = NULL, times = NULL, landmark = NULL, history = NULL, ...)
\method{tidy}{ptmess_coxph}(x, exponentiate = FALSE, conf.int = FALSE,
     conf.level = NULL, ..., effects = "fixed", parametric = TRUE)
\method{glance}{ptmess_coxph}(x, ...)
\method{quantile}{ptmess_survfit}(x, probs = c(0.25, 0.5, 0.75), conf.int = TRUE, ...)
\method{tidy}{ptmess_survfit}(x, conf.int = TRUE, ...)
\method{update}{ptmess_result}(object, formula., ..., evaluate = TRUE)
}
\arguments{
\item{object, x}{A result of \code{ptmess_coxph} or \code{ptmess_survfit}.}
\item{...}{For \code{anova}, further nested models. For \code{update}, the arguments to change. Otherwise an error.}
\item{complete}{Whether to keep the coefficients that have no estimate.}
\item{parm}{The names or positions of coefficients.}
\item{level, conf.level}{The coverage of the limits. For \code{tidy}, the default is the model's.}
\item{test}{Only \code{"Chisq"}.}
\item{type}{For \code{residuals}: martingale, deviance, score, schoenfeld, scaledsch, dfbeta or dfbetas. For
  \code{predict}: lp, risk (its exponential), terms, expected or survival, as in \pkg{survival}; or, in a data frame
  as from \code{\link{predict.ptmess}}, survival, incidence, rmst, state or state-time at \code{times}, or median.}
\item{newdata}{A data frame. The default is the rows that the model used.}
\item{se.fit}{Whether to give the standard errors of lp or terms too.}
\item{reference}{Where the linear predictor is 0: \code{"strata"}, \code{"sample"} or \code{"zero"}.}
\item{times, landmark, history}{As in \code{\link{predict.ptmess}}.}
\item{exponentiate}{Whether the estimate and its limits are hazard ratios, and not their logs.}
\item{conf.int}{Whether to give limits.}
\item{effects, parametric}{Passed by \pkg{mice}. Only the defaults are taken.}
\item{probs}{The shares that have had the event.}
\item{formula.}{Changes to the formula, as in \code{. ~ . + age}.}
\item{evaluate}{Whether to fit the model, or else return the call.}
}
\details{
With several events or transitions, a coefficient is named as in \code{age_1:2}, for the move between the states of
those numbers in \code{x$states}. Predictions and martingale residuals have a column for each move, and the residuals
that are matrices come in a list. \code{logLik} is the sum over the moves, and \code{glance} and \code{anova} keep them
apart. The covariance between two events is robust if all errors are, 0 for transitions and competing risks, and
otherwise \code{NA}.

Where errors are robust, \code{std.error} and \code{robust.se} are both robust. Under sampling weights and Fine and
Gray's model there is no likelihood, so \code{logLik} and \code{AIC} are errors. The scale of the weights changes
nothing, so \code{dfbetas} and \code{scaledsch} are \pkg{survival}'s for weights of mean 1, and curves count rows.

\code{summary(x)} has the matrices \code{$coefficients}, with one standard error, and \code{$conf.int}.

Curves have \code{$time}, \code{$n.risk}, \code{$n.event}, \code{$n.censor}, \code{$surv}, \code{$std.err},
\code{$lower}, \code{$upper} and \code{$strata}; those of \code{type = "state"} have \code{$pstate} and \code{$states}.
As in \pkg{survival}, Greenwood's standard error is that of the log survival, here and in \code{tidy}.
}
\value{
What the same generic returns for \code{survival::coxph} or \code{survival::survfit}.
}
