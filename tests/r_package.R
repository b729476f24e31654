# Run by test_r_package.py, after the code of vignettes/from-r.md, whose `fit`, `train` and `test` it uses.

same <- function(a, b, ...) stopifnot(all.equal(a, b, ...))
refused <- function(code, pattern) {
  said <- tryCatch({code; "no error"}, ptmess_error = conditionMessage)
  if (!grepl(pattern, said)) stop("Expected ", pattern, ", got: ", said)
}
export <- function(table, name) write.csv(table, paste0(name, ".csv"), row.names = FALSE)

# For comparison with Python.
export(predict(fit, test, type = "incidence", times = c(365, 1826)), "incidence")
export(predict(fit, test, type = "state", times = 1826, landmark = 730, history = c(recur = 600)), "state")
export(predict(fit, test, type = "survival", times = c(a = 1000, b = 1826), landmark = 730, history = list()), "survival")
export(as.data.frame(scores), "scores")
export(as.data.frame(curves), "curves")

# Horizons go back to Python as horizons.
scored <- function(...) {
  predicted <- predict(fit, test, type = "incidence", landmark = 365, ...)
  tidy(ptmess_call("score", "Surv(rtime, recur) + Surv(dtime, death) ~ 1", test, predicted, landmark = 365))
}
same(scored(horizon = 730), scored(times = 1095))
same(unique(tidy(fit$evaluate(test, landmark = c(365, 730), horizon = 730))$landmark), c(365, 730))

# Every kind of column, in Python and back.
kinds <- data.frame(
  double = c(1.5, NA, Inf), integer = c(1L, NA, 3L), logical = c(TRUE, NA, FALSE), text = c("NA", NA, "\u00e9"),
  factor = factor(c("z", NA, "a"), c("z", "unused", "a")), ordered = ordered(c("lo", NA, "hi"), c("lo", "hi")),
  date = as.Date(c("1500-01-01", NA, "2020-02-29")), duration = .difftime(c(1.5, NA, 3), "days"),
  moment = as.POSIXct(c("2020-06-01 12:30", NA, "2020-01-01 00:00"), "Europe/Paris"), row.names = c("a", "b", "c")
)
back <- function(x) ptmess_call("as_pandas", x)
for (rows in list(1:3, 1, c(3, 1))) stopifnot(identical(back(kinds[rows, ]), kinds[rows, ]))
stopifnot(is.na(back(kinds[2, ])), identical(names(back(kinds[0, ])), names(kinds)))
odd <- list2DF(list(
  spss = structure(c(1, 9, -2), labels = c(yes = 1), na_values = 9, na_range = c(-5, -1), class = "haven_labelled_spss"),
  scaled = scale(1:3), added = addNA(factor(c("a", NA, "a"))), latin = iconv(c("\u00e9", "a", NA), "UTF-8", "latin1"),
  big = bit64::as.integer64(c("9007199254740993", NA, "1")), weeks = .difftime(1:3, "weeks")
))
same(as.list(back(odd)), list(
  spss = c(1, NA, NA), scaled = c(-1, 0, 1), added = factor(c("a", "NA", "a"), c("a", "NA")),
  latin = c("\u00e9", "a", NA), big = c("9007199254740993", NA, "1"), weeks = .difftime(c(7, 14, 21), "days")
))

# A logical NA, weights by name, and a column that nothing uses, beside survival.
messy <- transform(lung, old = ifelse(inst > 20, NA, age > 65), w = sex / 2)
messy$y <- Surv(messy$time, messy$status)
names(messy)[names(messy) == "ph.ecog"] <- "ECOG score"
formula <- Surv(time, status) ~ old + factor(`ECOG score`) + I(age / 3.3)
same(tidy(ptmess_coxph(formula, messy, weights = w))$estimate, unname(coef(coxph(formula, messy, weights = w))),
     tolerance = 1e-6)
same(tidy(ptmess_coxph(formula, messy, weights = sex / 2)), tidy(ptmess_coxph(formula, messy, weights = "w")))

refused(ptmess(Surv(time, status) ~ agee, lung), "^The data have no column 'agee'. Did you mean 'age'")
refused(ptmess(Surv(time, status) ~ y, messy), "an R Surv")
refused(ptmess(Surv(time, status) ~ age, lung, n_trees = 2.5), "whole number")
refused(ptmess(Surv(time, status) ~ age, transform(lung, time = .difftime(time, "weeks"))), "difftime in weeks")
refused(predict(fit, test, "state", 900, landmark = 730, history = 600), "needs a name")
refused(back(data.frame(x = `Encoding<-`("\xe9", "bytes"))), "Column 'x' holds text")
refused(predictRisk(fit, test, 365), "Say which event")
refused(ptmess(Surv(time, status) ~ age, lung, ntree = 3), "'ntree'.*n_trees")
refused(ptmess_load("absent.ptmess"), "absent.ptmess")
refused(Score(list(fit), Surv(dtime, death) ~ 1, test, times = 365), "Say which event")

# Score's numbers are ours, also with a competing event, and it can refit.
mgus <- transform(mgus2, time = ifelse(pstat == 1, ptime, futime), cause = ifelse(pstat == 1, 1, 2 * death))
competing <- ptmess(Surv(time, factor(cause)) ~ age + sex, mgus, n_trees = 10)
theirs <- Score(list(competing), Hist(time, cause) ~ 1, mgus, times = 120, cause = 2, null.model = FALSE)
predicted <- predict(competing, mgus, "incidence", 120)
ours <- tidy(ptmess_call("score", Surv(time, factor(cause)) ~ 1, mgus, predicted, censoring = "marginal"))
same(ours$estimate[ours$event == "2"][1:2], c(theirs$AUC$score$AUC, theirs$Brier$score$Brier), tolerance = 1e-6)
same(predictRisk(fit, test, c(365, 730), cause = 2), predictRisk(fit, test, c(365, 730), cause = "death"))
single <- ptmess(Surv(dtime, death) ~ age + extent, train, method = "cox")
crossed <- Score(list(single), Surv(dtime, death) ~ 1, train, times = 1826, split.method = "cv2", metrics = "brier",
                 progress.bar = NULL)
stopifnot(crossed$Brier$score$Brier < 0.3, nrow(predict(update(single, data = test))) == nrow(test))

# Score's cause 1 is progression, whichever event the fit has first.
reversed <- ptmess(Surv(futime, death) + Surv(ptime, pstat) ~ age + sex, mgus, method = "cox")
brier <- function(...) {
  Score(list(reversed), Hist(time, cause) ~ 1, mgus, times = 120, cause = 1, null.model = FALSE, ...)$Brier$score$Brier
}
refused(brier(), "no event named '1'")
stopifnot(brier(predictRisk.args = list(ptmess = list(event = "pstat"))) < 0.07)

# Every argument is honoured or refused.
km <- ptmess_survfit(Surv(time, status) ~ sex, lung)
theirs <- summary(survfit(Surv(time, status) ~ sex, lung), times = c(100, 365), rmean = 365)
same(tidy(summary(km, times = c(100, 365)))$estimate, theirs$surv)
same(tidy(summary(km, rmean = 365))$estimate, unname(theirs$table[, "rmean"]))
same(setdiff(names(tidy(km)), names(tidy(km, conf.int = FALSE))), c("conf.high", "conf.low"))
same(data.frame(km), km$tidy())
same(row.names(as.data.frame(km$median(), row.names = c("m", "f"))), c("m", "f"))
refused(summary(km, times = 100, extend = TRUE), "extend")
refused(summary(scores, times = 100), "Only the curves")
refused(summary(fit, times = 100), "times")
refused(print(km, digits = 2), "digits")
refused(plot(km, pch = 2), "pch")
refused(as.data.frame(km, times = 100), "times")
refused(predictRisk(fit, test, 365, cause = "death", product.limit = FALSE), "product.limit")
coded <- train
formula <- Surv(dtime, death) ~ rx * age
for (coding in list(contr.treatment(levels(coded$rx), base = 2), "contr.SAS")) {
  contrasts(coded$rx) <- coding
  same(tidy(ptmess_coxph(formula, coded))$estimate, unname(coef(coxph(formula, coded))), tolerance = 1e-6)
}
same(as.data.frame(ptmess_call("coxph", "Surv(dtime, death) ~ .", coded[c("dtime", "death", "rx")]))$reference[1], "Lev+5FU")
contrasts(coded$rx) <- contr.sum(3)
refused(ptmess_coxph(formula, coded), "contrasts of 'rx'")
same(tidy(ptmess_coxph(Surv(dtime, death) ~ age, coded))$term, "age")

# Results outlive Python's objects.
paper <- ptmess(Surv(dtime, death) ~ age, train, method = "paper", n_trees = 3)
for (result in list(fit, paper, scores, curves, curves$gray(), summary(fit), fit$journal(), fit$transitions())) {
  same(tidy(unserialize(serialize(result, NULL))), tidy(result))
}
stopifnot(identical(predict(readRDS("colon.rds"), test), predict(fit, test)))
stopifnot(identical(predict(ptmess_load("colon.ptmess"), test), predict(fit, test)))
refused(predict(readRDS("colon.rds")), "training")
stopifnot(identical(row.names(predict(fit, test)), row.names(test)), identical(fit$states[1], "event-free"))

# A saved result never holds a column that it did not use.
named <- transform(train, name = paste("Patient", seq_along(age)))
formula <- Surv(rtime, recur) + Surv(dtime, death) ~ rx
small <- ptmess(formula, named, method = "cox")
results <- list(
  small, ptmess(formula, named, method = "paper", n_trees = 3), small$evaluate(named), small$risk_groups(named),
  small$evaluate(named, landmark = 365), small$explain(named[1, ]), small$importance(named), small$curves(named[1, ]),
  small$partial_dependence("rx", named), ptmess_survfit(formula, named), ptmess_survfit(formula, named, type = "state"),
  ptmess_coxph(formula, named), ptmess_coxph(formula, named)$zph(), ptmess_compare(formula, named, methods = "cox")
)
has_names <- vapply(results, function(x) length(grepRaw("Patient 1", serialize(x, NULL), fixed = TRUE)) > 0, NA)
if (any(has_names)) stop("These results hold the names: ", toString(which(has_names)))
stopifnot(range(scores$pseudo_values()$row) == c(1, nrow(test)))

# A table of events gives the rate ratio that split rows give in survival.
local({
  rows <- survival::cgd
  subjects <- rows[!duplicated(rows$id, fromLast = TRUE), c("id", "treat", "tstop")]
  events <- with(rows[rows$status == 1, ], data.frame(id = id, day = tstop, what = "infection"))
  data <- ptmess_longitudinal(subjects, events = events, id = "id", time = "day", event = "what", end = "tstop")
  theirs <- survival::coxph(survival::Surv(tstart, tstop, status) ~ treat, rows, cluster = id)
  ours <- tidy(ptmess_coxph(Recur(infection) ~ treat, data))
  stopifnot(all.equal(c(ours$estimate, ours$std.error), unname(c(coef(theirs), sqrt(vcov(theirs)))), tolerance = 1e-6))
})

# Longitudinal data serve as data, also after saveRDS, and give what the rows between visits give in survival.
local({
  rows <- survival::pbcseq
  data <- unserialize(serialize(ptmess_longitudinal(rows, id = "id", time = "day"), NULL))
  is_last <- !duplicated(rows$id, fromLast = TRUE)
  rows$stop <- ifelse(is_last, rows$futime, c(rows$day[-1], NA))
  theirs <- survival::coxph(survival::Surv(day, stop, is_last & status == 2) ~ age + log(bili), rows)
  ours <- ptmess_coxph(Surv(futime, status == 2) ~ age + log(bili), data)
  stopifnot(all.equal(tidy(ours)$estimate, unname(coef(theirs)), tolerance = 1e-6))
  stopifnot(grepl("312 subjects", capture.output(print(data))[1]))
  model <- ptmess(Surv(futime, status == 2) ~ age + log(bili), data, method = "cox")
  track <- tidy(model$track(data, horizon = 730))
  same(track$estimate[track$time == 0], predict(model, data, type = "incidence", landmark = 0, horizon = 730)[[1]])
})
