# R CMD check runs this where RETICULATE_PYTHON names a Python with ptmess. In CI it must.
library(ptmess)

if (nzchar(Sys.getenv("RETICULATE_PYTHON")) || nzchar(Sys.getenv("CI"))) {
  ours <- tidy(ptmess_coxph(Surv(time, status) ~ age + sex, survival::lung))
  theirs <- survival::coxph(survival::Surv(time, status) ~ age + sex, survival::lung)
  stopifnot(all.equal(ours$estimate, unname(coef(theirs)), tolerance = 1e-6))
}
