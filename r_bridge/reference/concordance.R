# Harrell's and Uno's C, each with its standard error and the shares of the kinds of pair.
concordance <- function(d) {
  one <- function(timewt) {
    arguments <- list(response(d), d$risk, weights = d$weight, timewt = timewt, reverse = TRUE, cluster = d$cluster)
    fit <- do.call(survival::concordancefit, Filter(Negate(is.null), arguments))
    c(fit$concordance, sqrt(fit$var), fit$count / sum(fit$count))
  }
  c(list(`Harrell's C` = one("n")), if (is.null(d$entry)) list(`Uno's C` = one("n/G2")))
}
