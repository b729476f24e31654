# Run by test_r_package.py, after r_package.R: the functions that write_r_help.py generates, and their helpers.

local({
  colon <- ptmess_load_colon()
  same(nrow(ptmess_simulate_synthetic(n = 50)), 50)
  model <- ptmess(Surv(dtime, death) ~ rx + age, colon, method = "cox")
  table <- as.data.frame
  same(table(ptmess_evaluate(model, colon, times = 1826, by = "sex")), table(model$evaluate(colon, times = 1826, by = "sex")))
  same(ptmess_states(model), model$states)
  stopifnot(is.raw(ptmess_to_bytes(model)))
  refused(ptmess_evaluate(model, colon, tiems = 5), "tiems.*Its arguments are: new, times")
  refused(ptmess_gray(model), "These do: .*ptmess_evaluate")
  refused(ptmess_evaluate(colon), "takes a result of ptmess, not data.frame")

  # Weights are looked for in the data, and then where the call was made.
  w <- colon$extent
  theirs <- survival::concordance(survival::Surv(dtime, death) ~ age, colon, weights = w, reverse = TRUE)$concordance
  same(table(ptmess_concordance(Surv(dtime, death) ~ 1, colon, "age", weights = w))$estimate, theirs)
  same(table(ptmess_concordance(Surv(dtime, death) ~ 1, colon, "age", weights = extent))$estimate, theirs)
  frame <- ptmess_model_frame(Surv(dtime, death) ~ age, colon)
  same(frame$covariates$age, colon$age)
  same(as.numeric(frame$outcomes$death$time), colon$dtime)

  models <- ptmess_coxph(Surv(dtime, death) ~ rx, colon)
  same(table(ptmess_pool(list(a = models, b = models)))$estimate, table(models)$estimate)

  refused(ptmess_setup("ptmess"), "not on PyPI")
  dir.create(folder <- file.path(tempdir(), "a b"))
  file.create(wheel <- file.path(folder, "ptmess-1-py3-none-any.whl"))
  stopifnot(grepl("^file:///.*/a%20b/ptmess-1-py3-none-any.whl$", ptmess:::source_url(wheel)))
  same(ptmess:::source_url("https://example.org/ptmess.git"), "git+https://example.org/ptmess.git")
  refused(ptmess_app(model, port = -1), "Cannot listen on 127.0.0.1")
})
