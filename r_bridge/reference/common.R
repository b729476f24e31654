# The files of this folder give R's own values for one event, and share one environment. Their `d` is a data frame
# with time and status (0 or 1); entry, weight and cluster if the study has them; and group, risk or cause
# (0 censored, 1 the event, 2 a rival) where those are needed.

versions <- function(packages) {
  c(R.version.string, vapply(packages, function(name) paste(name, utils::packageDescription(name)$Version), ""))
}

Surv <- survival::Surv

response <- function(d, status = d$status) {
  if (is.null(d$entry)) Surv(d$time, status) else Surv(d$entry, d$time, status)
}

is_robust <- function(d) !is.null(d$weight) || !is.null(d$cluster)

units_of <- function(d) if (is.null(d$cluster)) seq_len(nrow(d)) else d$cluster

# The user's options change how R names, codes and drops things, and may turn its warnings into errors.
with_default_options <- function(name, ...) {
  users <- options(
    OutDec = ".", digits = 7, scipen = 0, warn = 0, na.action = "na.omit",
    contrasts = c(unordered = "contr.treatment", ordered = "contr.poly")
  )
  on.exit(options(users))
  get(name)(...)
}
