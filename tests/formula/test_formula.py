import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ptmess
import r_bridge
from ptmess import PtmessError
from ptmess._data.design.expressions import evaluate
from ptmess._data.study import read_study
from ptmess._data.table.frame import Frame
from ptmess._formula.formula import parse
from ptmess._formula.syntax import parse_expression, quote_name
from ptmess._formula.terms import expand

NA = np.nan
DATA = pd.DataFrame({"x": [1, 2, NA, 4], "y": [0, 1, 1, NA], "g": ["a", "b", None, "a"], "a b": [2.0, 4, 8, 16]})


def labels(right, dot=("a", "b", "c")):
    formula = parse(f"Surv(t, s) ~ {right}")
    return expand(formula.right, formula.source, dot).labels()


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("1", ""),
        (".", "a b c"),
        (". - b", "a c"),
        ("a * b - 1", "a b a:b"),
        (".^2 - a:c", "a b c a:b b:c"),
        ("b:a + a*b*c - a:c", "a b c b:a b:c b:a:c"),
        ("a:(b + c) + a:a", "a a:b a:c"),
        ("-a + b + (-b)", "b"),
        ("log(ph.ecog) + I(a^2) + `2nd` + cluster(id)", "log(ph.ecog) I(a^2) `2nd`"),
    ],
)
def test_terms(right, expected):
    assert labels(right) == expected.split()


EXPRESSIONS = {
    "-x^2": [-1, -4, NA, -16],
    "2^-x^2 * 16": [8, 1, NA, 2**-12],
    "x - 1 - 1": [-1, 0, NA, 2],
    "8 / x / 2": [4, 2, NA, 1],
    "x > 1 & y == 0": [0, 0, 0, NA],
    "x > 1 | y == 1": [0, 1, 1, 1],
    "!x == 1 & TRUE": [0, 1, NA, 1],
    "x %in% c(1, -4)": [1, 0, 0, 0],
    "x %in% c(2, NA)": [0, 1, 1, 0],
    "g %in% c('b', 'z')": [0, 1, 0, 0],
    'g != "a"': [0, 1, NA, 0],
    "ifelse(y == 1, x, -1)": [-1, 2, NA, NA],
    "ifelse(x > 1, log(x - 1), 0)": [0, 0, NA, np.log(3)],
    "ifelse(x > 1, 'hi', g) == 'hi'": [0, 1, NA, 1],
    "pmin(x, y, 0.5)": [0, 0.5, NA, NA],
    "pmax(x, y, na.rm = TRUE)": [1, 2, 1, 4],
    "is.na(g) + is.na(y)": [0, 0, 1, 1],
    "log(`a b`, base = 2) + log2(`a b`) + log10(10L)": [3, 5, 7, 9],
    "sqrt(abs(-x)) * exp(log1p(y))": [1, 2 * 2**0.5, NA, NA],
    "factor(x) == 2": [0, 1, NA, 0],
}


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_expressions(text):
    np.testing.assert_allclose(evaluate(parse_expression(text), Frame(DATA)).values, EXPRESSIONS[text])


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_r_gives_the_same_values(r, text):
    in_r = r("function(text, data) as.numeric(eval(str2lang(text), data))")(text, r_bridge.to_r(DATA))
    np.testing.assert_allclose(r_bridge.from_r(in_r), EXPRESSIONS[text])


@pytest.mark.parametrize(
    ("formula", "message", "place"),
    [
        ("Surv(t, s) ~ a + tt(b)", "not supported", "tt(b)"),
        ("Surv(t, s) ~ log(strata(a))", r"strata\(\) must be a term", "strata(a)"),
        ("Surv(t, s) ~ __import__('os')", "not supported", "__import__('os')"),
        ("Surv(t, s) ~ tumour size", "backticks", "size"),
        ("Surv(t, s) ~ 2nd", "backticks", "2nd"),
        ("Surv(t, s) ~ a / 1", r"I\(a / 1\)", "a / 1"),
        ("Surv(t, s) ~ 1:a", "empty", "1:a"),
        ("Surv(t, s) ~ a^b", "power", "b"),
        ("Surv(t, s) ~ I(1 < a < 2)", "do not chain", "<"),
        ("Surv(t, s) ~ log(.)", "cannot be part", "."),
        ("Surv(t, s = 1) ~ a", "==", "1"),
        ("Surv(t, s, type = 'mstate') ~ a", "not supported", "'mstate'"),
        ("Surv(t, s, type = 'interval') ~ a", "This type is written", "'interval'"),
        ("t ~ a", "left side", "t"),
    ],
)
def test_errors_point_at_the_place(formula, message, place):
    with pytest.raises(PtmessError, match=message) as error:
        parsed = parse(formula)
        expand(parsed.right, formula, [])
    *_, text, underline = str(error.value).splitlines()
    assert text[underline.index("^") : len(underline)] == place


@pytest.mark.parametrize(
    "right",
    [
        "(" * 5000 + "a" + ")" * 5000,
        "I(" + "-" * 5000 + "a)",
        "I(a" + "^a" * 5000 + ")",
        "a + " * 600_000 + "a",
        ".^2",
        "*".join(f"x{i}" for i in range(40)),
    ],
    ids=["parentheses", "signs", "powers", "length", "power", "product"],
)
def test_limits(right):
    with pytest.raises(PtmessError, match="limit"):
        labels(right, [f"x{i}" for i in range(14_000)])


def test_a_formula_may_name_14000_columns():
    names = [f"x{i}" for i in range(14_000)]
    assert labels(" + ".join(names)) == names


def test_surv_takes_expressions_and_named_arguments(toy):
    toy["code"] = toy["status"] + 1
    plain = ptmess.survfit("Surv(time, status) ~ 1", toy).tidy()
    named = ptmess.survfit("Surv(event = code==2, time / 365.25) ~ 1", toy).tidy()
    assert set(named["event"]) == {"code==2"}
    np.testing.assert_allclose(named[["time", "estimate"]], plain[["time", "estimate"]] / [365.25, 1])


def test_dot_leaves_out_outcomes_weights_and_clusters(toy):
    study = read_study(
        "Surv(`os.time` / 2, status == 1) ~ . + cluster(cause)", toy.rename(columns={"time": "os.time"}), "weight"
    )
    assert study.terms().labels() == ["risk"]


def test_interactions_become_covariates():
    data = pd.DataFrame({"t": [1, 2, 3], "x": [2.0, 3, 5], "z": [7.0, NA, 1], "g": list("aba"), "h": list("uuv")})
    _, covariates = read_study("Surv(t) ~ x:z + x:g + g:h", data).for_learning()
    np.testing.assert_array_equal(covariates.values, [[14, NA, 5], [2, 0, 5], [0, 3, 0], [0, 2, 1]])
    assert covariates.n_levels.tolist() == [0, 0, 0, 4]


PIECES = [
    *"abxyg.+-*/:^()!&|,~<>=`'\\ 012",
    "%in%",
    "==",
    "c(",
    "I(",
    "log(",
    "factor(",
    "ifelse(",
    "pmin(",
    "'a'",
    "NA",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=10))
def test_any_text_is_read_or_refused(right):
    try:
        _, covariates = read_study(f"Surv(`a b`) ~ {right}", DATA).for_learning()
    except PtmessError as error:
        assert str(error)
    else:
        assert covariates.n_rows == len(DATA)


@given(st.text())
def test_any_name_can_be_quoted(name):
    assert parse_expression(quote_name(name)).columns() == [name]


RIGHT_SIDES = st.recursive(
    st.sampled_from(["a", "b", "c", "d", "e", "log(a)", "I(b^2)", "`x y`", "(c > 1)"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from("++-:*"), inner)
        | st.builds("({})".format, inner)
        | st.builds("(({})^{})".format, inner, st.integers(2, 3))
    ),
    max_leaves=9,
)


@settings(max_examples=400)
@given(RIGHT_SIDES)
def test_terms_agree_with_r(r, right):
    try:
        ours = labels(right)
    except PtmessError as error:
        assert "empty" in str(error)
    else:
        assert ours == list(r("function(x) attr(terms(as.formula(x)), 'term.labels')")(f"~ {right}"))
