"""Each row of "The same calls", read from the manual and run in both languages."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from tests.conftest import need_r_package

PAGE = (Path(__file__).parents[2] / "vignettes" / "coming-from-r.md").read_text("utf-8")
LINES = [x for x in PAGE.split("## The same calls")[1].split("\n## ")[0].splitlines() if x.startswith("|")][2:]
ROWS = [re.fullmatch(r"\| `(.+)` \| `(.+)` \|", line).groups() for line in LINES]

SET_UP = """
suppressMessages({ library(survival); library(cmprsk); library(prodlim); library(riskRegression) })
f <- Surv(time, status) ~ sex
km <- survfit(f, d)
cox <- coxph(f, d, x = TRUE)
new <- d[1:5, ]
p <- as.matrix(p)
first <- transform(d, start = 0, stop = t1, state = ifelse(d1 == 1, 1, 2 * d2))
after <- transform(d[d$d1 == 1, ], start = t1, stop = t2, state = 3 * d2)
long <- transform(rbind(first, after), state = factor(state, 0:3))
"""


def columns(*names, where=None):
    def read(result, _):
        table = result if isinstance(result, pd.DataFrame) else result.tidy()
        return (table.query(where) if where else table)[list(names) or list(table)].to_numpy(float).ravel("F")

    return read


def states_at_3(curves, _):
    table = curves.at(3).tidy().sort_values("estimate")
    return table[["estimate", "std_error"]].to_numpy().ravel("F")


CURVE = (
    "with(x, c(time, n.risk, n.event, n.censor, surv, std.err, lower, upper))",
    columns("time", "n_risk", "n_event", "n_censor", "estimate", "std_error", "conf_low", "conf_high"),
)
ESTIMATES = ("estimate", "std_error")
DIFFERENCE = ("x", columns("estimate", where="contrast == 'difference'"))
LOG_RANK = ("c(x$chisq, x$pvalue)", columns("statistic", "p_value"))
CONCORDANCE = ("c(x$concordance, sqrt(x$var))", columns(*ESTIMATES))
# By a piece of the row's ptmess call: how to read the numbers from R's result x, and from ours.
NUMBERS = {
    "log-log": ("c(x$surv, x$lower, x$upper)", columns("estimate", "conf_low", "conf_high")),
    "km.tidy": CURVE,
    "km.at": CURVE,
    "Surv(entry": ("c(x$n.risk, x$surv, x$std.err)", columns("n_risk", *ESTIMATES)),
    "median": ("unlist(x)", columns("estimate", "conf_low", "conf_high")),
    "km.rmst": ("x[, c('rmean', 'se(rmean)')]", columns(*ESTIMATES)),
    "contrast": DIFFERENCE,
    "logrank(rho": LOG_RANK,
    "logrank()": LOG_RANK,
    "pairwise": ("x", columns("p_adjusted")),
    'survfit("Surv(time, factor(cause)) ~ 1': ("c(x$pstate[, -1], x$std.err[, -1])", columns(*ESTIMATES)),
    "gray()": ("x", columns("statistic", "p_value", "df")),
    '"state"': ("with(summary(x, times = 3), c(sort(pstate), std.err[order(pstate)]))", states_at_3),
    'coxph("Surv(time, status)': ("c(coef(x), sqrt(vcov(x)))", columns(*ESTIMATES)),
    "zph": ("x$table", columns("statistic", "df", "p_value")),
    "fine-gray": ("c(x$coef, sqrt(x$var))", columns(*ESTIMATES, where="event == '1'")),
    "transition": ("c(coef(x), sqrt(diag(if (is.null(x$naive.var)) x$var else x$naive.var)))", columns(*ESTIMATES)),
    "fit.predict": ("x", columns()),
    "concordance": CONCORDANCE,
    "score": (
        "c(x$AUC$score$AUC, with(x$Brier$score, Brier[model != 'Null model']))",
        lambda x, _: x.tidy().query("metric != 'ipa'").sort_values(["metric", "time"])["estimate"],
    ),
    "pivot_events": (
        "unlist(x[c('USUBJID', 'AVAL_OS', 'CNSR_OS', 'AVAL_PFS', 'CNSR_PFS')])",
        columns("USUBJID", "AVAL_OS", "CNSR_OS", "AVAL_PFS", "CNSR_PFS"),
    ),
    "load": ("predict(x, new) - mean(predict(x))", lambda x, names: x.predict(names["new"]).squeeze()),
}
# The page says that these risks are smooth in time. The other two are as close as the solvers' stopping rules.
TOLERANCES = {"fit.": 1e-4, "fine-gray": 1e-6}


@pytest.fixture(scope="module")
def workspaces(r, tmp_path_factory):
    need_r_package("cmprsk")
    need_r_package("riskRegression")
    rng, n = np.random.default_rng(0), 400
    age, sex = rng.normal(60, 10, n), rng.integers(2, size=n)
    ill, dead = rng.exponential([[8], [12]] / np.exp((age - 60) / 20 + sex / 2))
    t2 = np.minimum(dead, rng.uniform(2, 12, n))
    d = pd.DataFrame({"t1": np.minimum(ill, t2), "d1": 1 * (ill < t2), "t2": t2, "d2": 1 * (dead == t2)})
    d = d.assign(id=range(n), age=age, sex=sex, arm=pd.Categorical(rng.choice(["a", "b", "c"], n)))
    d["cause"] = np.where(d["d1"] == 1, 1, 2 * d["d2"])
    # Exits are tied and entries are not, so that many enter between two exits.
    d["time"], d["status"] = np.ceil(d["t1"] / 0.3) * 0.3, 1 * (d["cause"] > 0)
    d["entry"] = d["time"] * rng.uniform(0, 0.8, n)
    p = np.outer(age, [0.002, 0.006])
    adtte = pd.DataFrame({"USUBJID": [1, 1, 2], "PARAMCD": ["OS", "PFS", "OS"], "AVAL": [9, 4, 7], "CNSR": [0, 0, 1]})
    folder, f = tmp_path_factory.mktemp("same"), "Surv(time, status) ~ sex"

    ours = vars(ptmess) | {"d": d, "f": f, "p": p, "adtte": adtte, "new": d[:5], "path": folder / "model"}
    ours |= {"km": ptmess.survfit(f, d), "cox": ptmess.coxph(f, d), "fit": ptmess.fit(f, d, method="cox")}
    theirs = r("new.env()")
    for name, table in {"d": d, "p": pd.DataFrame(p), "adtte": adtte}.items():
        theirs[name] = r_bridge.to_r(table)
    theirs["path"] = str(folder / "model.rds")
    in_r = r("function(code, scope) eval(parse(text = code), scope)")
    in_r(SET_UP + "NULL", theirs)
    return ours, lambda code: r_bridge.from_r(in_r(code, theirs))


def test_every_comparison_has_its_row():
    assert all(any(piece in call for _, call in ROWS) for piece in NUMBERS)


@pytest.mark.parametrize(("r_call", "call"), ROWS, ids=[call for _, call in ROWS])
def test_the_numbers_are_rs(workspaces, r_call, call):
    names, in_r = workspaces
    [(r_numbers, numbers)] = [pair for piece, pair in NUMBERS.items() if piece in call]
    theirs = in_r(f"x <- {{ {r_call} }}; as.numeric({r_numbers})")
    results = [eval(statement, names) for statement in call.split("; ")]
    tolerance = next((value for piece, value in TOLERANCES.items() if piece in call), 1e-8)
    assert theirs.notna().any()
    assert_allclose(numbers(results[-1], names), theirs, atol=tolerance)


def test_rs_plain_number_at_risk_counts_later_entries(workspaces):
    names, in_r = workspaces
    d, plain = names["d"], in_r("summary(survfit(Surv(entry, time, status) ~ 1, d), times = 1)$n.risk")
    ours = ptmess.survfit("Surv(entry, time, status) ~ 1", d).at(1).tidy()["n_risk"]
    assert ours[0] == np.sum((d["entry"] < 1) & (d["time"] >= 1)) < plain[0]


def test_cause_picks_one_event_from_any_shape(toy):
    formula, times = "Surv(time, cause) ~ 1", [3, 5]
    both = np.random.default_rng(0).uniform(size=(8, 2, 2))
    expected = ptmess.score(formula, toy, both, times=times).tidy().query("event == '2'").reset_index(drop=True)
    labelled = pd.DataFrame(both.reshape(8, 4), columns=pd.MultiIndex.from_product([["1", "2"], times]))
    for given in (both[:, 1], both[:, 1:], both, labelled, labelled["2"]):
        for cause in (2, 2.0, "2"):
            pd.testing.assert_frame_equal(ptmess.score(formula, toy, given, times=times, cause=cause).tidy(), expected)
    for given in (both[:, 1, 1], pd.DataFrame(both[:, :, 1], columns=["1", "2"])):
        at_5 = ptmess.score(formula, toy, given, times=5, cause=2).tidy()
        assert_allclose(at_5["estimate"], expected.query("time == 5")["estimate"])
    for given, cause, message in [
        (both[:, 1], None, "name that with cause="),
        (both[:, 1], 0, "cause must be one of"),
        (labelled[["1"]], 2, "not for the cause"),
        (pd.DataFrame({"1": both[:, 0, 0]}), 2, "not for the cause"),
    ]:
        with pytest.raises(ptmess.PtmessError, match=message):
            ptmess.score(formula, toy, given, times=times, cause=cause)
