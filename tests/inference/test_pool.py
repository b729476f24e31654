import numpy as np
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError
from tests.conftest import need_r_package

DEATH, BOTH = "Surv(dtime, death) ~ ", "Surv(rtime, recur) + Surv(dtime, death) ~ "
LIMITS = ["conf_low", "conf_high"]


@pytest.fixture(scope="module")
def imputed(colon):
    """Every third subject's nodes are drawn from the others'."""
    data, rng = colon[["rtime", "recur", "dtime", "death", "rx", "age", "node4"]][:300], np.random.default_rng(0)
    return [data.assign(node4=data["node4"].where(data.index % 3 > 0, rng.permutation(data["node4"]))) for _ in "abcd"]


@pytest.fixture(scope="module")
def mice(r):
    need_r_package("mice")
    return r


def test_cox_models_agree_with_mice(mice, imputed):
    expected = mice("""function(...) {
      fits <- lapply(list(...), function(d) survival::coxph(survival::Surv(dtime, death) ~ rx + node4, d, eps = 1e-11))
      x <- summary(mice::pool(fits), conf.int = TRUE)
      c(x$estimate, x$std.error, x$statistic, x$p.value, exp(x$conf.low), exp(x$conf.high))
    }""")(*map(r_bridge.to_r, imputed))
    results = [ptmess.coxph(DEATH + "rx + node4", x) for x in imputed]
    pooled = ptmess.pool(results)
    assert_allclose(pooled.tidy()[["estimate", "std_error", "statistic", "p_value", *LIMITS]].T.stack(), expected, 1e-6)
    assert pooled.journal().tidy().iloc[-1, -2].startswith(f"{pooled.tidy()['hazard_ratio'].iloc[-1]:.2f} (")


def curves(data, **options):
    return ptmess.survfit(BOTH + "node4", data, **options)


def fitted(data):
    return ptmess.fit(BOTH + "rx + node4", data, method="cox")


# Each has the link of its last row, in R.
KINDS = {
    "survival": (lambda x: curves(x).at(1000), "log(-log(x))"),
    "incidence": (lambda x: curves(x, type="incidence").at([0, 1000]), "log(-log(1 - x))"),
    "rmst": (lambda x: curves(x).rmst(1000), "x"),
    "contrast": (lambda x: curves(x).contrast(at=1000), "log(x)"),
    "concordance": (lambda x: ptmess.concordance(DEATH + "1", x, x["node4"]), "log(x / (1 - x))"),
    "scores": (lambda x: fitted(x).evaluate(times=1000), "x"),
    "summary": (lambda x: fitted(x).summary(), "log(x / (1 - x))"),
    "standardized": (lambda x: fitted(x).standardize("node4", times=1000), "log(-log(1 - x))"),
    "its contrast": (lambda x: fitted(x).standardize("node4", times=1000).contrast(), "log(x)"),
    "history": (lambda x: fitted(x).history_effects(), "log(x)"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_result_agrees_with_mice_on_its_scale(mice, imputed, kind):
    make, link = KINDS[kind]
    results = [make(x) for x in imputed]
    pooled, name = ptmess.pool(results), "concordance" if kind == "summary" else "estimate"
    estimates, errors = np.array([x.tidy()[[name, "std_error"]].iloc[-1] for x in results]).T
    expected = mice(f"""function(x, se) {{
      x <- unlist(x); slope <- {1 if kind == "history" else f"eval(D(quote({link}), 'x'))"}
      p <- mice::pool.scalar({link}, (unlist(se) * slope)^2)
      p$qbar + c(-1, 0, 1) * qt(0.975, p$df) * sqrt(p$t)
    }}""")(estimates.tolist(), errors.tolist())
    ours = mice(f"function(x) {{x <- unlist(x); sort({link})}}")(pooled.tidy()[[name, *LIMITS]].iloc[-1].tolist())
    assert_allclose(ours, expected, rtol=1e-6)
    assert pooled.tidy().columns.equals(results[0].tidy().columns)
    assert "Pooled over 4 imputations" in str(pooled.journal())
    pooled.plot()


def test_the_test_of_interaction_is_d1(mice, imputed):
    expected = mice("""function(...) {
      library(survival)
      fits <- lapply(list(...), function(d) coxph(Surv(dtime, death) ~ rx * strata(node4), d, eps = 1e-11))
      variances <- sapply(fits, function(x) vcov(x)[3:4, 3:4], simplify = "array")
      x <- mitml:::.D1(sapply(fits, coef)[3:4, ], variances, NULL)
      pf(x$F, x$k, x$v, lower.tail = FALSE)
    }""")(*map(r_bridge.to_r, imputed))
    pooled = ptmess.pool(ptmess.coxph(DEATH + "rx", x).subgroups("rx", by="node4") for x in imputed)
    assert_allclose(pooled.tidy().query("by == 'node4'")["p_interaction"], expected[0], rtol=1e-6)


def test_a_certain_estimate_stays(imputed):
    table = ptmess.pool([curves(x).at(0) for x in imputed]).tidy()
    assert (table[["estimate", *LIMITS]] == 1).all(axis=None)


def test_errors(imputed):
    data = imputed[0]
    cox, survival = ptmess.coxph(DEATH + "age", data), curves(data)
    cases = {
        "two or more": [cox],
        "found a DataFrame": [cox.tidy()] * 2,
        "differ in term": [cox, ptmess.coxph(DEATH + "node4", data)],
        "rows or columns": [cox, ptmess.coxph(DEATH + "rx", data)],
        "conf_level": [cox, ptmess.coxph(DEATH + "age", data, conf_level=0.9)],
        "differ in time": [survival.at(100), survival.at(200)],
        "different kinds": [survival.at(100), survival.rmst(100)],
        "Curves has no estimates": [survival] * 2,
        "Median.*standard errors": [survival.median()] * 2,
    }
    for message, results in cases.items():
        with pytest.raises(PtmessError, match=message):
            ptmess.pool(results)
