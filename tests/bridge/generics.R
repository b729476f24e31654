# R's generics on ptmess's results, against survival, broom and mice.
library(survival)
library(ptmess)

same <- function(ours, theirs) {
  verdict <- all.equal(ours, theirs, tolerance = 1e-6)
  if (!isTRUE(verdict)) stop(deparse1(substitute(ours)), ": ", toString(verdict))
}
refused <- function(code, pattern) {
  message <- tryCatch({ code; "no error" }, ptmess_error = conditionMessage)
  if (!grepl(pattern, message)) stop(deparse1(substitute(code)), ": ", message)
}
plain <- function(table) as.data.frame(lapply(table, unname))
lung$ecog <- factor(pmin(lung$ph.ecog, 2))
new <- lung[c(3, 14, 7, 100), ]

# One event.
cases <- list(
  list(Surv(time, status) ~ age + ecog + wt.loss, lung),
  list(Surv(time, status) ~ age * ecog + strata(sex), lung),
  list(Surv(time, status) ~ age + offset(sex / 2), lung),
  list(Surv(start, stop, event) ~ age + surgery + transplant, heart)
)
for (case in cases) {
  formula <- case[[1]]
  data <- case[[2]]
  ours <- ptmess_coxph(formula, data, id = if ("id" %in% names(data)) "id")
  theirs <- coxph(formula, data, model = TRUE)
  for (generic in c(coef, vcov, confint, logLik, AIC, BIC, nobs, fitted)) same(generic(ours), generic(theirs))
  for (type in c("martingale", "deviance", "score", "schoenfeld", "scaledsch", "dfbeta", "dfbetas")) {
    same(as.vector(residuals(ours, type)), as.vector(residuals(theirs, type)))
  }
  same(residuals(ours), residuals(theirs))
  for (type in c("lp", "risk", "expected", "survival")) {
    same(unname(predict(ours, type = type)), unname(predict(theirs, type = type)))
  }
  same(predict(ours, data[c(3, 14, 100), ]), predict(theirs, data[c(3, 14, 100), ]))
  same(c(predict(ours, type = "terms")), c(predict(theirs, type = "terms")))
  same(predict(ours, se.fit = TRUE)$se.fit, predict(theirs, se.fit = TRUE)$se.fit)
  same(as.matrix(anova(ours)), as.matrix(anova(theirs)))
  same(tidy(ours), plain(broom::tidy(theirs)))
  same(tidy(ours, TRUE, TRUE, 0.9), plain(broom::tidy(theirs, TRUE, TRUE, 0.9)))
  # survival rounds Wald's statistic.
  exact <- setdiff(names(glance(ours)), "statistic.wald")
  same(glance(ours)[exact], plain(broom::glance(theirs))[exact])
  same(ours$loglik, theirs$loglik)
  same(coef(summary(ours)), coef(summary(theirs)))
  same(summary(ours)$conf.int, summary(theirs)$conf.int)
}

# subset, cluster, update and formula.
ours <- ptmess_coxph(Surv(time, status) ~ age + sex, lung, subset = wt.loss > 0, cluster = inst %in% 1:6 + age %/% 5)
theirs <- coxph(Surv(time, status) ~ age + sex, lung, subset = wt.loss > 0, cluster = inst %in% 1:6 + age %/% 5)
same(vcov(ours), vcov(theirs))
same(tidy(ours)$robust.se, broom::tidy(theirs)$robust.se)
same(glance(ours)$statistic.robust, unname(broom::glance(theirs)$statistic.robust))
refused(anova(ours), "robust")
refused(ptmess_coxph("Surv(time, status) ~ I(age > median(stop(1)))", lung, subset = sex == 1), "not text")
w <- seq_len(nrow(lung)) / 100
ours <- ptmess_coxph(Surv(time, status) ~ age + sex, lung, subset = -(1:20), weights = w)
theirs <- coxph(Surv(time, status) ~ age + sex, lung, subset = -(1:20), weights = w)
for (generic in c(coef, vcov, residuals, fitted)) same(generic(ours), generic(theirs))
refused(AIC(ours), "weights")
theirs <- update(theirs, weights = w / mean(w[-(1:20)]))
for (type in c("dfbetas", "scaledsch")) same(c(residuals(ours, type)), c(residuals(theirs, type)))
older <- function(k) ptmess_coxph(Surv(time, status) ~ I(age > k), lung)
k <- 50
same(unname(coef(update(older(65), ~ . + sex))),
     unname(coef(coxph(Surv(time, status) ~ I(age > 65) + sex, lung))))
updated <- local({
  secret <- "a patient's name"
  update(ptmess_coxph(Surv(time, status) ~ age, lung), ~ . + sex)
})
same(grepRaw("a patient's name", serialize(updated, NULL)), integer())
formula <- Surv(time, status) ~ I(age > median(age)) + cut(log(age), quantile(log(age), 0:3 / 3), include.lowest = TRUE)
same(unname(coef(ptmess_coxph(formula, lung, subset = sex == 2))), unname(coef(coxph(formula, lung, subset = sex == 2))))
coded <- lung
attr(coded$sex, "labels") <- c(Male = 1, Female = 2)
same(any(grepl("Female", capture.output(ptmess_survfit(Surv(time, status) ~ sex, coded, subset = age > 50)))), TRUE)
small <- ptmess_coxph(Surv(time, status) ~ age, lung)
theirs <- coxph(Surv(time, status) ~ age, lung)
same(formula(small), Surv(time, status) ~ age)
same(as.matrix(anova(small, update(small, ~ . + sex))), as.matrix(anova(theirs, update(theirs, ~ . + sex))))
same(coef(update(small, subset = sex == 1)), coef(update(theirs, subset = sex == 1)))
same(names(coef(update(ptmess_coxph(Surv(time, status) ~ ., lung[2:5]), . ~ . - age))), "sex")
same(residuals(unserialize(serialize(small, NULL))), residuals(theirs))
same(predict(small, new, "survival", times = 365)[[1]], c(summary(survfit(theirs, new), times = 365)$surv))
refused(anova(small, update(small, ~ . + wt.loss)), "share their rows")
refused(small$coeficients, "It has: coefficients")
refused(predict(small, tpye = "lp"), "tpye.*newdata, type")
refused(predict(small, times = 5), "takes no times")
refused(residuals(small, "pearson"), "martingale")
refused(update(small, subset = TRUE), "each of the 228 rows")

# Competing risks and transitions.
mgus <- transform(mgus2, time = ifelse(pstat == 1, ptime, futime), cause = factor(ifelse(pstat == 1, 1, 2 * death)))
ours <- ptmess_coxph(Surv(time, cause) ~ age + sex, mgus)
theirs <- coxph(Surv(time, cause) ~ age + sex, mgus, id = id, robust = FALSE, ties = "efron")
for (generic in c(coef, vcov, AIC)) same(generic(ours), generic(theirs))
same(dim(predict(ours, mgus[1:3, ])), c(3L, 2L))
same(vcov(update(ours, cluster = id)), vcov(update(theirs, robust = TRUE)))
colon <- ptmess_call("datasets.load_colon")
both <- ptmess_coxph(Surv(rtime, recur) + Surv(dtime, death) ~ age, colon)
same(vcov(both)[1, 2], NA_real_)
same(residuals(both)[, "1:3"], residuals(coxph(Surv(dtime, death) ~ age, colon)))
moves <- update(both, type = "transition")
same(moves$states[1:2], c("event-free", "recur"))
same(names(coef(moves))[1], "age_1:2")
same(nrow(anova(moves)), 2L * nrow(glance(moves)))
same(dim(fitted(moves)), c(nrow(colon), length(coef(moves))))

# Curves.
for (formula in c(Surv(time, status) ~ 1, Surv(time, status) ~ sex)) {
  ours <- ptmess_survfit(formula, lung, conf.type = "log-log", conf.int = 0.9, subset = age > 50)
  theirs <- survfit(formula, lung, conf.type = "log-log", conf.int = 0.9, subset = age > 50)
  for (name in c("n", "time", "n.risk", "n.event", "n.censor", "surv", "std.err", "lower", "upper", "strata")) {
    same(do.call(`$`, list(ours, name)), theirs[[name]])
  }
  same(ours[["surv"]], theirs[["surv"]])
  refused(ours[1], "subset")
  for (name in c("time", "n.censor", "surv", "std.err", "strata")) same(summary(ours)[[name]], summary(theirs)[[name]])
  same(median(ours), median(theirs))
  same(quantile(ours), quantile(theirs))
  same(quantile(ours, c(0, 0.1, 0.99), FALSE), quantile(theirs, c(0, 0.1, 0.99), FALSE))
  same(tidy(ours), plain(broom::tidy(theirs)))
  same(summary(ours, times = 365)$std.err, summary(theirs, times = 365)$std.err)
  same(glance(ours)$median, unname(rbind(summary(theirs)$table)[, "median"]))
  same(nobs(ours), sum(theirs$n))
}
level <- data.frame(time = 1:8, status = c(1, 1, 1, 1, 0, 0, 0, 0))
same(quantile(ptmess_survfit(Surv(time, status) ~ 1, level)), quantile(survfit(Surv(time, status) ~ 1, level)))
same(ptmess_survfit(Surv(time, status) ~ 1, lung, cluster = age)$std.err,
     survfit(Surv(time, status) ~ 1, lung, cluster = age)$std.err)
ours <- ptmess_survfit(Surv(time, cause) ~ sex, mgus, type = "state")
theirs <- survfit(Surv(time, cause) ~ sex, mgus)
same(unname(ours$pstate), unname(theirs$pstate))
same(ours$strata, theirs$strata)
refused(ours$surv, "survival")

# mice, and tables of hazard ratios.
imputed <- mice::mice(lung[c("time", "status", "age", "wt.loss")], m = 3, maxit = 1, seed = 1, printFlag = FALSE)
analyses <- with(imputed, ptmess_coxph(Surv(time, status) ~ age + wt.loss))
theirs <- mice::pool(with(imputed, coxph(Surv(time, status) ~ age + wt.loss)))
same(mice::pool(analyses)$pooled, theirs$pooled)
pooled <- ptmess_call("pool", analyses$analyses)
same(tidy(pooled)$conf.low, summary(theirs, conf.int = TRUE)$conf.low)
same(tidy(pooled, exponentiate = TRUE)$estimate, exp(theirs$pooled$estimate))

# A fit.
fit <- ptmess(Surv(time, status) ~ age + sex, lung, method = "cox", subset = age > 50)
same(nobs(fit), sum(lung$age > 50))
same(fitted(fit), predict(fit))
same(glance(fit)$nevent, sum(lung$status[lung$age > 50] == 2))
same(formula(update(fit, . ~ . - sex)), Surv(time, status) ~ age)
for (generic in c(coef, vcov, confint, anova, AIC, residuals, quantile)) refused(generic(fit), "ptmess_coxph")
