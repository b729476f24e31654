# Run by test_r_display.py: the caller's variables, labels, plots, knitting and conditions.
library(ptmess)
library(survival)
library(splines)

same <- function(a, b, ...) stopifnot(all.equal(a, b, ...))
says <- function(text, ...) for (part in c(...)) if (!any(grepl(part, text, fixed = TRUE))) stop("No ", part, " in: ", text)
caught <- function(code, class = "ptmess_error") {
  condition <- tryCatch(code, condition = identity)
  stopifnot(inherits(condition, class))
  conditionMessage(condition)
}
d <- na.omit(ptmess_call("datasets.load_colon"))

# The caller's variables.
cutoff <- 4L
knots <- quantile(d$age, c(1, 2) / 3)
breaks <- c(-Inf, 1.5, 2.5, Inf)
options <- list(arms = c("Obs", "Lev"), centre = -1 / 3, ages = 40:70)
z <- sqrt(d$age) * d$sex
days <- d$dtime
for (formula in c(
  Surv(dtime, death) ~ I(nodes > cutoff) + ns(age, knots = knots) + cut(differ, breaks),
  Surv(days, death) ~ I(rx %in% options$arms) + I(options$centre^2 * nodes) + I(age > median(options$ages)),
  Surv(dtime, death) ~ z + d$nodes + I(age > knots[2]) + rx/sex
)) {
  same(unname(coef(coxph(formula, d))), as.data.frame(ptmess_coxph(formula, d))$estimate, tolerance = 1e-6)
}
same(as.data.frame(ptmess_coxph(Surv(dtime, death) ~ . + log1p(z), d[c("dtime", "death", "age")]))$term, c("age", "log1p(z)"))
formula <- Surv(dtime, death) ~ z + d$nodes + I(age > cutoff * 15)
same(unname(coef(ptmess_coxph(formula, d, subset = rx != "Obs"))), unname(coef(coxph(formula, d, subset = rx != "Obs"))), tolerance = 1e-6)
age <- 1
same(as.data.frame(ptmess_coxph(Surv(dtime, death) ~ age, d))$estimate, unname(coef(coxph(Surv(dtime, death) ~ age, d))))
one <- 1
says(caught(ptmess_coxph(Surv(dtime, death) ~ age + one, d)), "no column 'one'", "length 1")
says(caught(ptmess_coxph(Surv(dtime, death) ~ I(age > knots), d)), "length 2")
says(caught(ptmess_coxph(Surv(time, death) ~ age, d)), "no column 'time'")
fit <- ptmess(Surv(dtime, death) ~ I(nodes > cutoff) + age, d, method = "cox")
before <- predict(fit, d[1:9, ])
cutoff <- 0
fit$save("model.ptmess")
same(predict(ptmess_load("model.ptmess"), d[1:9, ]), before)

# Labels.
plain <- d
attr(d$age, "label") <- "Age <b>*at*</b> $entry$ | [y](x) @a"
attr(d$rx, "label") <- "Treatment"
d$sex <- haven::labelled(d$sex, c(Female = 0, Male = 1), "Sex")
d$differ <- haven::labelled(d$differ, c(Well = 1, Moderate = 2, Poor = 3))
formula <- Surv(dtime, death) ~ rx + age + factor(sex)
cox <- ptmess_coxph(formula, d)
same(as.data.frame(cox), as.data.frame(ptmess_coxph(formula, plain)))
says(capture.output(cox), "Treatment: Lev", "Sex: Male", "Female")
says(capture.output(unserialize(serialize(cox, NULL))$journal()), "Treatment", "Female", "Age <b>")
km <- ptmess_survfit(Surv(dtime, death) ~ sex, d)
says(capture.output(km$at(365)$journal()), "Sex=Female")

# Plots. An SVG file has each text in a comment.
drawn <- function(x, ...) {
  plot(x, ..., file = "plot.svg")
  readLines("plot.svg")
}
says(drawn(km), "<!-- Sex -->", "<!-- Female -->")
says(drawn(cox), "<!-- Sex: Male -->")
crossed <- ptmess_coxph(Surv(dtime, death) ~ factor(sex) * factor(differ), d)
says(drawn(crossed), "<!-- Sex:differ: Male:Poor -->")
says(capture.output(crossed$journal()), "Male:Poor")
says(drawn(cox$subgroups("rx", by = "sex")), "<!-- Sex -->", "Female -->")
for (x in list(km, cox, cox$zph(), km$rmst(1000), fit, fit$explain(plain[1, ]))) {
  says(drawn(x, xlab = "Across", ylab = "Up", main = "Top", col = c("tomato", "navy"), width = 8, height = 5),
       "<!-- Across -->", "<!-- Up -->", "<!-- Top -->", "#ff6347", 'width="576pt" height="360pt"')
}
says(caught(plot(km, col = "reddish")), "reddish")
says(caught(plot(km, width = 800)), "inches")
says(caught(plot(km, main = c("a", "b"))), "each panel")

# Conditions.
far <- transform(plain[1, ], age = 6000)
for (again in 1:2) says(caught(predict(fit, far), "ptmess_warning"), "age")
says(caught(ptmess_coxph(Surv(dtime, death) ~ age + I(2 * age), d), "ptmess_warning"), "I(2 * age)")
says(caught(ptmess_coxph(Surv(dtime, death) ~ differ, d), "ptmess_message"), "factor(differ)")
says(caught(ptmess(Surv(dtime, death) ~ age, transform(plain, dtime = replace(dtime, 1, NA)), method = "cox"), "ptmess_message"), "no outcome")
says(caught(km$logrank(pairwise = "yes")), "TRUE or FALSE")

writeLines(c("---", "title: Report", "---", "```{r, echo = FALSE}", "cox$journal()", "km", "km$at(365)", "```"), "report.Rmd")
for (format in list(rmarkdown::html_document(mathjax = NULL), "word_document")) rmarkdown::render("report.Rmd", format, quiet = TRUE)
