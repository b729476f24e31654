"""Every call on repeated measurements, recurrent events and events seen at visits, in words that R can take too."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests import visit_cohorts
from tests.benchmarks import counts, repeated

# with_intervals is a known number of fits, so it is timed only where they are quick.
MOST_SUBJECTS_FOR_REFITS = 2000
COMMON = {
    "model_frame": "ptmess.model_frame(by_arm, data)",
    "fit": "fit = ptmess.fit(formula, data, progress=False)",
    "summary": "fit.summary().tidy()",
    "predict": "fit.predict(data)",
    "predict incidence": "fit.predict(data, type='incidence', times=5)",
    "predict rmst": "fit.predict(data, type='rmst', times=5)",
    "predict median": "fit.predict(data, type='median')",
    "predict state": "fit.predict(data, type='state', times=5)",
    "predict, landmark": "fit.predict(data, type='incidence', landmark=2, horizon=3)",
    "curves, one subject": "fit.curves(one).tidy()",
    "explain, one subject": "fit.explain(one, progress=False)",
    "evaluate": "fit.evaluate(data, times=5).tidy()",
    "importance": "fit.importance(progress=False)",
    "partial_dependence": "fit.partial_dependence('x')",
    "risk_groups": "fit.risk_groups().tidy()",
    "recalibrate": "fit.recalibrate(data)",
    "standardize": "fit.standardize('arm', times=5).tidy()",
    "compare": "ptmess.compare(formula, data, methods=['forest', 'cox'], folds=2, progress=False)",
    "with_intervals": "fit.with_intervals(progress=False)",
    "save and load": "fit.save(path); ptmess.load(path)",
    "survfit": "ptmess.survfit(by_arm, data).tidy()",
    "survfit incidence": "ptmess.survfit(by_arm, data, type='incidence').tidy()",
    "survfit state": "ptmess.survfit(by_arm, data, type='state').tidy()",
    "logrank": "ptmess.survfit(by_arm, data).logrank()",
    "contrast": "ptmess.survfit(by_arm, data).contrast(rmst=5)",
    "concordance": "ptmess.concordance(by_arm, data, 'x')",
    "encode": "ptmess.encode(by_arm, data)",
    "coxph": "cox = ptmess.coxph(formula, data); cox.tidy()",
    "coxph transition": "ptmess.coxph(formula, data, type='transition').tidy()",
    "coxph predict": "cox.predict(data, type='incidence', times=5)",
    "zph": "cox.zph().tidy()",
    "subgroups": "cox.subgroups('arm', by='centre')",
    "pool": "ptmess.pool([cox, cox, cox, cox, cox])",
    "evaluate, landmark": "fit.evaluate(data, landmark=2, horizon=3).tidy()",
    "evaluate by": "fit.evaluate(data, times=5, by='centre').tidy()",
}


class Design(NamedTuple):
    """Its tables by name, the statements that come first, and those that are timed. Each may use the earlier ones."""

    tables: dict[str, pd.DataFrame]
    setup: list[str]
    calls: dict[str, str]


def in_r(statement):
    statement = re.sub(r"\bptmess\.", "ptmess_", statement).replace("ptmess_fit(", "ptmess(")
    statement = re.sub(r"(?<=[a-z)])\.(?=[a-z])", "$", statement)
    return statement.replace("False", "FALSE").replace("[", "list(").replace("]", ")")


def with_groups(subjects):
    rng, n = np.random.default_rng(1), len(subjects)
    return subjects.assign(arm=rng.integers(2, size=n), centre=rng.choice(list("abcde"), n))


def formulas(outcomes, covariates):
    return [f'formula = "{outcomes} ~ x + arm + centre + {covariates}"', f'by_arm = "{outcomes} ~ arm"']


def two_tables(subjects, rows, arguments):
    """The tables, and the statements that join them: for the first subject with rows, and for all."""
    is_one = subjects["id"] == rows["id"].iloc[0]
    tables = {"subjects": with_groups(subjects), "rows": rows}
    tables |= {"subject": tables["subjects"][is_one], "own": rows[rows["id"] == rows["id"].iloc[0]]}
    one = f"one = ptmess.longitudinal(subject, {arguments.format('own')})"
    return tables, one, {"longitudinal": f"data = ptmess.longitudinal(subjects, {arguments.format('rows')})"}


def without(calls, *names):
    return {name: statement for name, statement in calls.items() if name not in names}


def markers(n):
    subjects, visits = repeated.registry(n, n_visits=10)
    tables, one, join = two_tables(subjects.rename(columns={"x0": "x"}), visits, "{}, id='id', time='day'")
    setup = [one, *formulas("Surv(time, dead)", "lab0 + lab1 + lab2 + lab3 + lab4")]
    own = {"track": "fit.track(data, horizon=3).tidy()"}
    return Design(tables, setup, join | without(COMMON, "coxph predict") | own)


def recurrent(n):
    arguments = "events={}, id='id', time='day', event='what', end='end'"
    tables, one, join = two_tables(*counts.simulate(n, 0), arguments)
    own = {
        "predict count": "fit.predict(data, type='count', landmark=2, horizon=3)",
        "mean_count": "ptmess.survfit(by_arm, data).mean_count(5)",
        "coxph predict": "cox.predict(data)",
        "compare": "ptmess.compare(formula, data, methods=['forest', 'hybrid'], folds=2, progress=False)",
    }
    refused = ("model_frame", "survfit incidence", "survfit state", "concordance", "encode", "coxph transition")
    setup = [one, *formulas("Recur(admission) + Surv(end, dead)", "z + noise")]
    return Design(tables, setup, join | without(COMMON, *refused) | own)


def intervals(n):
    data = with_groups(visit_cohorts.simulate(n, 0)[0].rename(columns={"x1": "x"}))
    refused = ("risk_groups", "recalibrate", "standardize", "encode", "zph", "evaluate, landmark", "evaluate by")
    setup = formulas(visit_cohorts.ILLNESS_DEATH, "x2 + x3")
    return Design({"data": data, "one": data[:1]}, setup, without(COMMON, *refused))


DESIGNS = {"markers": markers, "recurrent": recurrent, "intervals": intervals}


def make_design(name, n):
    design = DESIGNS[name](n)
    if n <= MOST_SUBJECTS_FOR_REFITS:
        return design
    return design._replace(calls=without(design.calls, "with_intervals"))
