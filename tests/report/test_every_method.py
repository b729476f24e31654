"""Each public method of each result, and of each result that it returns, gives a result or a PtmessError."""

import inspect

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import ptmess
from ptmess import PtmessError
from ptmess._report.render import Result

BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ "
# Each has a formula and a change to the cohort.
CASES = {
    "plain": (BOTH + "arm + age", lambda x: x),
    "no covariates": (BOTH + "1", lambda x: x),
    "a single outcome": ("Surv(t2, d2) ~ arm", lambda x: x),
    "one event": (BOTH + "arm + age", lambda x: x.assign(d1=1 * (x["t1"] == x["t1"].min()))),
    "a group without events": (BOTH + "arm", lambda x: x.assign(**x[["d1", "d2"]].mul(x["arm"] != "a", axis=0))),
    "a group of one": (BOTH + "arm", lambda x: x.assign(arm=np.where(x.index == 0, "z", x["arm"]))),
    "no estimate": (BOTH + "arm", lambda x: x.assign(arm=1.0)),
    "two rows": ("Surv(t2, d2) ~ age", lambda x: x.query("d2 == 1")[:2]),
    "all times tied": ("Surv(t2, d2) ~ arm + age", lambda x: x.assign(t2=2.0)),
    "a few clusters": (BOTH + "arm + cluster(site)", lambda x: x.assign(site=x.index % 5)),
    "recurrent": (
        "Surv(start, t2, d2) ~ arm + cluster(id)",
        lambda x: pd.concat(
            [
                x.assign(id=x.index, start=k * x["t2"], t2=(k + 1) * x["t2"], d2=x[d])
                for k, d in enumerate(["d2", "smoker"])
            ]
        ),
    ),
    "delayed entry": ("Surv(entry, t2, d2) ~ arm + strata(smoker)", lambda x: x.assign(entry=x["t2"] * x.index / 200)),
}
# These set the cells that __repr__ has, so the awkward cases take turns at them for the results of results.
EXPORTS = ["_repr_html_", "to_html", "to_markdown", "to_latex"]


def small_fit(formula, data):
    return ptmess.fit(formula, data, n_trees=3, n_jobs=1)


def with_visits(data):
    """Up to three visits each, with a number and a factor."""
    subjects = data.assign(patient=data.get("id", data.index))
    visits = (
        subjects[["patient", "t2", "nodes"]]
        .drop_duplicates("patient")
        .merge(pd.Series([0, 1, 2.5], name="day"), "cross")
    )
    visits = (
        visits.query("day < t2").eval("lab = nodes + day").assign(grade=lambda x: np.where(x["lab"] > 3, "high", "low"))
    )
    return ptmess.longitudinal(subjects, visits.drop(columns=["t2", "nodes"]), id="patient", time="day")


def marker_fit(formula, data):
    return small_fit(formula + " + lab + grade", with_visits(data))


MAKERS = {
    "survival": lambda formula, data: ptmess.survfit(formula.replace(" + age", ""), data),
    "incidence": lambda formula, data: ptmess.survfit(formula.replace(" + age", ""), data, type="incidence"),
    "states": lambda formula, data: ptmess.survfit(formula.replace(" + age", ""), data, type="state"),
    "cox": ptmess.coxph,
    "fine-gray": lambda formula, data: ptmess.coxph(formula, data, type="fine-gray"),
    "transitions": lambda formula, data: ptmess.coxph(formula, data, type="transition"),
    "fit": small_fit,
    "markers": marker_fit,
    "score": lambda formula, data: ptmess.score(
        formula, data, ptmess.coxph(formula, data).predict(type="incidence", times=[0, 3]).fillna(0)
    ),
    "model frame": ptmess.model_frame,
    "concordance": lambda formula, data: ptmess.concordance(formula, data, small_fit(formula, data).predict()),
    "compare": lambda formula, data: ptmess.compare(formula, data, folds=2, n_trees=3, n_jobs=1),
}


def calls(result, data, folder, read):
    """The arguments to try, by method. The time 99 lies past all follow-up, where estimates are NaN."""
    at = [{"times": [1, 3]}, {"times": 99}]
    incidence = [{"type": "incidence"} | x for x in at]
    return {
        "at": at,
        "mean_count": at,
        "rmst": [{}, {"time": 99}],
        "contrast": [{}] if isinstance(result, ptmess.Standardized) else [{"at": [0, 3]}, {"rmst": 99}],
        "logrank": [{}, {"pairwise": True}],
        "anova": [{}, {"test": "lr"}],
        "predict": [{}, *incidence],
        "curves": [{"new": read(data[:2])}, {"new": read(data[:1]), "type": "state", "times": 99}],
        "evaluate": [{}, *at, {"times": 3, "by": "arm"}, {"new": read(data[:3]), "times": 3, "landmark": 0.5}],
        "explain": [{"new": read(data[:1])}, {"new": read(data[:3])} | incidence[1]],
        "partial_dependence": [{"name": "arm"} | x for x in ({"type": "median"}, *incidence)],
        "standardize": [{"name": "arm"} | x for x in at],
        "recalibrate": [{"new": read(data)}],
        "track": [{"new": read(data[:2]), "horizon": x} for x in (1, [1, 99])],
        "subgroups": [{"treatment": "arm", "by": ["smoker", "age > 60"]}],
        "versus": [{"other": result}],
        "save": [{"path": folder / "model"}],
    }


def form(result, maker):
    """Tables that one method makes, with gaps and infinities in the same columns, take the same paths."""
    table = result.tidy()
    gaps = table.isna() | table.isin([np.inf, -np.inf])
    return type(result), maker, min(len(table), 2), tuple(table.columns), tuple(gaps.any()), tuple(gaps.all())


def failures(result, path, data, folder, seen, exports):
    """What raises anything else. A method with a required argument fails too, until `calls` knows it."""
    read = with_visits if path[0] == "markers" else pd.DataFrame
    known = calls(result, data, folder, read if isinstance(result, ptmess.Fit) else pd.DataFrame)
    for name in [x for x in dir(result) if not x.startswith("_") or x in ("__repr__", "_repr_html_")]:
        # A journal's plot is that of its result.
        if isinstance(result, ptmess.Journal) and name == "plot" and (len(path) > 2 or exports != EXPORTS):
            continue
        if name in EXPORTS and name not in exports and len(path) > 1:
            continue
        for i, arguments in enumerate(known.get(name, [{}])):
            step = [*path, f"{name}#{i}"]
            try:
                member = getattr(result, name)
                value = member(**arguments) if inspect.ismethod(member) else member
            except PtmessError:
                continue
            except Exception as error:
                yield f"{'.'.join(step)}: {error!r}"
                continue
            finally:
                plt.close("all")
            if isinstance(value, ptmess.Fit):
                # Under delayed entry, markers need a landmark.
                landmark = 0.5 if path[0] == "markers" else None
                value = value.curves(read(data[:1]), landmark=landmark) if value is not result else None
            if not isinstance(value, Result) or isinstance(result, ptmess.Journal):
                continue
            # A journal's cells are text, so only its result's form tells it apart.
            key = tuple(step) if isinstance(value, ptmess.Journal) else form(value, (type(result), name))
            if key not in seen:
                seen.add(key)
                yield from failures(value, step, data, folder, seen, exports)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("maker", MAKERS)
def test_every_method_gives_a_result_or_a_clear_error(cohort, tmp_path, maker, case):
    formula, change = CASES[case]
    data = change(cohort[:80])
    try:
        result = MAKERS[maker](formula, data)
    except PtmessError:
        assert case != "plain"
        return
    exports = EXPORTS if case == "plain" else [EXPORTS[list(CASES).index(case) % len(EXPORTS)]]
    found = list(failures(result, [maker], data, tmp_path, set(), exports))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("method", ["anova", "glance"])
def test_tests_of_terms_have_a_plot(colon, method):
    table = getattr(ptmess.coxph("Surv(dtime, death) ~ rx + age", colon), method)()
    assert table.plot().lines[-1].get_xdata().tolist() == table.tidy().eval("statistic - df").tolist()


def test_no_result_class_is_left_out(cohort):
    made = {name: make(BOTH + "arm", cohort) for name, make in MAKERS.items()}
    fit = made["fit"]
    results = [*made.values(), fit.summary(), fit.journal(), fit.explain(cohort[:1])]
    results.append(made["compare"].by_fold())
    results.append(made["markers"].track(with_visits(cohort), horizon=1))
    assert {x for x in Result.__subclasses__() if x.__module__.startswith("ptmess")} <= set(map(type, results))
