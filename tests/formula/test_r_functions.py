"""Formulas as R users type them, against R's own evaluator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

import ptmess
import r_bridge
from ptmess import PtmessError
from ptmess._data.design.expressions import evaluate
from ptmess._data.design.learned import Constants
from ptmess._data.design.splines import spline_columns
from ptmess._data.study import read_study
from ptmess._data.table.frame import Frame
from ptmess._formula.syntax import parse_expression
from tests.conftest import need_r_package


def make_data(n=300):
    rng = np.random.default_rng(0)
    age = rng.normal(60, 10, n).round()
    return pd.DataFrame(
        {
            "t": rng.exponential(np.exp((60 - age) / 10)),
            "d": rng.random(n) < 0.8,
            "age": age,
            "x": np.where(np.arange(n) % 9 == 0, np.nan, rng.lognormal(0, 1, n)),
            "halves": (np.arange(n) - 100) / 200,
            "dose": np.maximum(rng.normal(0.3, 1, n), 0),
            "capped": np.clip(rng.normal(0, 1, n), -1, 1),
            "nodes": rng.poisson(1.5, n).astype(float),
            "sex": rng.integers(0, 2, n),
            "site": rng.choice(["b", "a", "c"], n),
            "arm": pd.Categorical(rng.choice(["low", "high", "none"], n), ["none", "low", "high"]),
            "mg": pd.Categorical(rng.choice(["0", "10", "50"], n)),
        }
    )


DATA = make_data()
EXPRESSIONS = [
    "cut(age, 3)",
    "cut(age, 2^(4:7))",
    "cut(x, 4, dig.lab = 2, right = F)",
    "cut(age, c(0, 50, 65, Inf))",
    "cut(age, c(-Inf, 50, 65, Inf), right = FALSE)",
    "cut(age * 100, c(0, 5000, 5001, 1e5), include.lowest = T, right = F)",
    "cut(age, seq(0, 100, by = 20), labels = FALSE)",
    "cut(age, c(0, 60, 200), c('young', 'old'))",
    "cut(age, quantile(age), include.lowest = TRUE)",
    "cut(x, quantile(x, 0:3/3, na.rm = TRUE), include.lowest = TRUE)",
    "cut(halves, quantile(halves, seq(0, 1, length.out = 14)), include.lowest = TRUE)",
    "cut(age, c(min(age) - 1, median(age), max(age)))",
    "relevel(arm, ref = 'high')",
    "relevel(factor(site), 3)",
    "relevel(as.factor(nodes), '2')",
    "as.factor(sex)",
    "as.numeric(arm)",
    "as.numeric(age > 60)",
    "as.numeric(as.character(mg))",
    "as.numeric(factor(mg, levels = c(0, 10, 50)))",
    "as.numeric(cut(age, 3))",
    "factor(sex, 1:0, c('m', 'f'))",
    "factor(site, labels = c('one', 'other', 'other'))",
    "interaction(sex, arm)",
    "interaction(site, sex, age > 60, sep = '_', lex.order = TRUE)",
    "interaction(nodes, site, drop = T)",
    "scale(x)",
    "scale(age, scale = F)",
    "scale(age, FALSE)",
    "scale(age, 50, 10)",
    "round(halves, 2)",
    "round(halves * 100)",
    "round(age, -1)",
    "age > median(age)",
    "x >= quantile(x, 0.75, na.rm = T)",
    "(age - mean(age)) / sd(age)",
    "nodes %in% 1:3",
    "survival::strata(sex)",
    "survival::strata(arm)",
    "survival::strata(sex, site)",
]


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_values_and_levels_are_those_of_r(r, text):
    in_r = r("function(text, data) { x <- eval(str2lang(text), data); list(as.numeric(x), as.character(levels(x))) }")
    values, levels = in_r(text, r_bridge.to_r(DATA))
    column = evaluate(parse_expression(text), Frame(DATA))
    assert list(column.levels) == list(levels)
    assert_allclose(column.values + column.has_levels, np.array(values), atol=1e-12)


SPLINES = [
    "ns(age, 1)",
    "ns(age, 2)",
    "splines::ns(x, df = 4)",
    "ns(dose, 6)",
    "ns(log(age), knots = c(4, 4.2), Boundary.knots = c(3.8, 4.3))",
    "ns(age, knots = quantile(age, c(0.3, 0.6)))",
    "bs(age)",
    "bs(x, df = 6)",
    "bs(dose, 7)",
    "bs(age, knots = c(50, 60), degree = 1)",
    "poly(age, 1)",
    "poly(age, 4)",
    "poly(age, degree = 2, raw = T)",
    "rcs(age)",
    "rcs(x, 3)",
    "rcs(age, 7)",
    "rcs(dose, 3)",
    "rcs(dose, 4)",
    "rcs(capped, 3)",
    "rcs(capped, 5)",
    "rcs(nodes, 3)",
    "rcs(nodes, 5)",
    "rcs(log(age), 4)",
    "rcs(age, c(45, 60, 70))",
]


@pytest.mark.parametrize("n", [70, 300])
@pytest.mark.parametrize("text", SPLINES)
def test_splines_are_those_of_r_in_training_and_beyond_it(r, text, n):
    need_r_package("rms")
    in_r = r("""function(text, data, new) suppressMessages(suppressWarnings({
        known <- list2env(list(ns = splines::ns, bs = splines::bs, rcs = rms::rcs))
        frame <- model.frame(reformulate(text, env = known), data, na.action = na.pass)
        both <- model.frame(terms(frame), rbind(data, new), na.action = na.pass)
        x <- model.matrix(terms(frame), both)[, -1, drop = FALSE]
        list(colnames(x), as.numeric(x)) }))""")
    data = DATA[["age", "x", "dose", "capped", "nodes"]].head(n)
    new = pd.concat([data.dropna().head(5) * 0.3, data.dropna().head(5) * 3], ignore_index=True)
    expected_names, expected = in_r(text, r_bridge.to_r(data), r_bridge.to_r(new))
    node, learned = parse_expression(text), Constants()
    names, values = spline_columns(node, Frame(data), learned)
    _, beyond = spline_columns(node, Frame(new), Constants(learned.constants, is_closed=True))
    assert names == list(expected_names)
    assert_allclose(np.hstack([values, beyond]).ravel(), np.array(expected), rtol=1e-8, atol=1e-9)


def test_events_are_named():
    data = DATA.assign(AVAL=DATA["t"], CNSR=np.where(DATA["d"], 0, 1 + DATA["sex"]), CNSR_OS=1 - DATA["d"])
    left = "survival::Surv(t, d, name = 'Relapse') + Surv_CNSR() + Surv_CNSR(t, CNSR_OS) + Surv_CNSR(name = 'PFS')"
    events = read_study(f"{left} ~ 1", data).events
    assert list(events) == ["Relapse", "event", "OS", "PFS"]
    for outcomes in events.values():
        assert_array_equal(outcomes.status, DATA["d"])


def test_strata_and_offsets_are_read():
    data = pd.DataFrame({"t": [1, 2, 3, 4], "g": [2, 1, None, 2], "h": list("baab"), "x": [1, 2, 3, None], "z": 1})
    study = read_study("Surv(t) ~ . + strata(g) + strata(h) + offset(x) + offset(2 * z)", data)
    assert study.cohort.stratum.tolist() == [1, 0, -1, 1]
    assert study.cohort.stratum_labels == ("g=1, a", "g=2, b")
    assert_array_equal(study.cohort.take(np.array([3, 0])).offset, [np.nan, 3])
    assert study.terms(allow_offset=True).without_strata().labels() == ["x", "z"]


def test_t_and_f_are_truth_values_unless_they_name_columns():
    fit = ptmess.fit("Surv(t, d == T) ~ age + ifelse(sex == 1, T, F)", DATA, method="cox")
    assert "d == TRUE" in str(fit.evaluate(DATA.assign(T=0, F=1)))
    study = read_study("Surv(T, d == F) ~ 1", DATA.assign(T=DATA["t"], F=DATA["sex"]))
    assert_array_equal(study.events["d == F"].status, DATA["d"] == DATA["sex"])


def test_in_fit_a_spline_is_its_covariate_and_a_stratum_a_factor():
    typed = ptmess.fit("Surv(t, d) ~ ns(age, 3) + age + pspline(x) + strata(sex)", DATA, method=LinearRegression())
    plain = ptmess.fit("Surv(t, d) ~ age + x + factor(sex)", DATA, method=LinearRegression())
    assert_allclose(typed.predict(DATA), plain.predict(DATA))
    summary = " ".join(str(typed.summary()).split())
    assert "ns(age, 3) stands for age" in summary
    assert "strata(sex) stands for a factor" in summary


LEARNING = [
    "I(age > median(age)) + scale(x)",
    "cut(age, 4) + cut(x, quantile(x), include.lowest = T)",
    "as.numeric(arm) + factor(sex, labels = c('f', 'm')) + relevel(factor(site), 2)",
    "interaction(sex, age > quantile(age, 0.3)) + strata(arm, mg) + as.numeric(factor(site))",
]


@pytest.mark.parametrize("right", LEARNING)
def test_new_rows_get_what_training_learned_also_after_saving(tmp_path, right):
    fit = ptmess.fit(f"Surv(t, d, name = 'Death') ~ age + {right}", DATA, method="cox")
    fit.save(tmp_path / "model.ptmess")
    expected = fit.predict(DATA)
    assert expected["Death"].nunique() > DATA["age"].nunique()
    rows = DATA.query("age > 65 and sex == 1 and site == 'c' and arm != 'none'")
    as_from_a_file = rows.astype({"arm": str, "mg": int})
    for model in (fit, ptmess.load(tmp_path / "model.ptmess")):
        assert_allclose(model.predict(as_from_a_file), expected.loc[rows.index])
        assert_allclose(model.predict(as_from_a_file.head(1)), expected.loc[rows.index[:1]])


@pytest.mark.filterwarnings("ignore:Rows in which age is far outside")
def test_only_learned_outer_bands_are_open():
    new = pd.DataFrame({"age": [1, DATA["age"].min(), DATA["age"].max(), 150]})
    risk = ptmess.fit("Surv(t, d) ~ cut(age, 3)", DATA, method="cox").predict(new)["d"]
    assert risk[0] == risk[1] < risk[2] == risk[3]
    with pytest.raises(PtmessError, match="no band for row 3"):
        ptmess.fit("Surv(t, d) ~ cut(age, c(0, 60, 120))", DATA, method="cox").predict(new)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Surv(t, d) ~ as.numeric(mg)", r"as.numeric\(as.character\(mg\)\)"),
        ("Surv(t, d) ~ as.numeric(site)", "not a number"),
        ("Surv(t, as.numeric(arm) == 2) ~ age", "depends on which levels"),
        ("Surv(t, as.numeric(factor(sex)) == 1) ~ age", "as.character"),
        ("Surv(pmin(t, median(t)), d) ~ age", "another outcome"),
        ("Surv(t, arm, name = 'A') ~ age", "names one event"),
        ("Surv(t, d) ~ cut(age, quantile(age))", "include.lowest = TRUE"),
        ("Surv(t, d) ~ cut(age, c(50, 60, 70))", "-Inf or Inf"),
        ("Surv(t, d) ~ cut(sex, quantile(sex))", "distinct breaks"),
        ("Surv(t, d) ~ cut(age, median(age))", "distinct breaks"),
        ("Surv(t, d) ~ cut(age, 3, labels = c('a', 'b'))", "one label for each band"),
        ("Surv(t, d) ~ cut(age, seq(0, 1, 0))", "A range needs"),
        ("Surv(t, d) ~ relevel(factor(nodes), 2)", "as a position"),
        ("Surv(t, d) ~ relevel(arm, 'High')", "is no level"),
        ("Surv(t, d) ~ relevel(arm, high)", "in quotes"),
        ("Surv(t, d) ~ median(age)", "must use a column"),
        ("Surv(t, d) ~ I(age > quantile(age))", "Several quantiles"),
        ("Surv(t, d) ~ I(age > quantile(age, 75))", "from 0 to 1"),
        ("Surv(t, d) ~ I(age - min(age, x))", "pmin"),
        ("Surv(t, d) ~ pmin(age, x, na.rm = sex)", "same value for all rows"),
        ("Surv(t, d) ~ scale(age * 0 + 0.1)", "does not vary"),
        ("Surv(t, d) ~ I(ns(age, 2)^2)", "must be a term"),
        ("Surv(t, d) ~ I(site == F)", "never"),
        ("Surv(t, d) ~ age + offset(x)", "only in coxph"),
    ],
)
def test_traps_are_errors(formula, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.fit(formula, DATA)


@pytest.mark.parametrize(
    "right",
    [
        "ns(age, 3) + x + strata(sex) + offset(dose / 2)",
        "rcs(age, 4) * sex + bs(x, df = 4)",
        "poly(age, 2):arm + scale(x) + I(dose > median(dose))",
        "cut(age, quantile(age), include.lowest = T) + relevel(arm, 'low') + interaction(sex, site) + x",
    ],
)
def test_coxph_has_the_names_and_coefficients_of_r(r, right):
    need_r_package("rms")
    in_r = r("""function(text, data) {
        known <- list2env(list(ns = splines::ns, bs = splines::bs, rcs = rms::rcs), parent = asNamespace("survival"))
        beta <- coef(survival::coxph(as.formula(text, env = known), data))
        list(names(beta), unname(beta)) }""")
    names, beta = in_r(f"Surv(t, d) ~ {right}", r_bridge.to_r(DATA))
    table = ptmess.coxph(f"Surv(t, d) ~ {right}", DATA).tidy()
    assert table["term"].tolist() == list(names)
    assert_allclose(table["statistic"] * table["std_error"], np.array(beta), atol=1e-6)
