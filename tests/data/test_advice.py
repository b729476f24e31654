"""Each formula that an error suggests is pasted as it stands, and must give the right answer."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError

N = 60
TIME = np.random.default_rng(3).permutation(N) + 1.0
DEAD = np.arange(N) % 2
CAUSE = np.arange(N) % 3
GAP = np.arange(N) % 7 == 0
DEAD_WITH_GAPS = np.where(GAP, np.nan, DEAD)


def suggestions(formula, data):
    """The text after each "write", to the end of its clause."""
    with pytest.raises(PtmessError) as error:
        ptmess.survfit(formula, data)
    return re.findall(r"[Ww]rite (\w[\w.]*\(.*?\))(?=\.(?:\s|$)| for )", str(error.value))


def assert_same_curves(left, data, truths):
    """`truths` holds the right 0/1 status of each event."""
    clean = pd.DataFrame({"t": TIME} | {f"e{i}": truth for i, truth in enumerate(truths)})
    right = " + ".join(f"Surv(t, {name})" for name in clean.columns[1:])
    found, expected = (ptmess.survfit(f"{x} ~ 1", y).tidy() for x, y in ((left, data), (right, clean)))
    columns = ["time", "n_risk", "n_event", "estimate"]
    assert_allclose(found[columns], expected[columns])


def labelled(*labels, codes=DEAD):
    return np.array(labels, object)[codes]


PAIRS = [
    ("Alive", "Dead"),
    ("No", "Yes"),
    ("N", "Y"),
    ("Living", "Deceased"),
    ("Censored", "Event"),
    ("No progression", "Progression"),
    ("Not dead", "Dead"),
    ("0:LIVING", "1:DECEASED"),
    ("0:DiseaseFree", "1:Recurred/Progressed"),
    ("0:ALIVE OR DEAD TUMOR FREE", "1:DEAD WITH TUMOR"),
    ("Relapse-free", "Non-relapse death"),
    ("In remission", 'Died "early"'),
]
# The column's name and values, and the right events of each suggestion in turn.
STATUSES = {
    **{event: ("s", labelled(censored, event), [[DEAD]]) for censored, event in PAIRS[:-1]},
    "unknown words": ("s", labelled(*PAIRS[-1]), [[DEAD], [DEAD, 1 - DEAD]]),
    "event first": ("s", pd.Categorical(labelled("Living", "Deceased")), [[DEAD]]),
    **{
        f"gap {gap}": ("s", np.where(GAP, gap, labelled("0:LIVING", "1:DECEASED")), [[DEAD_WITH_GAPS]])
        for gap in ("[Not Available]", "Unknown", "N/A", ".", "not reported")
    },
    "gap level": ("s", pd.Categorical(np.where(GAP, "Unknown", labelled("Alive", "Dead"))), [[DEAD_WITH_GAPS]]),
    "gap code": ("s", np.where(GAP, 9, DEAD), [[DEAD_WITH_GAPS]]),
    "gap among numbers": ("s", np.where(GAP, "n/a", DEAD.astype(str)), [[DEAD_WITH_GAPS]]),
    "two spellings": ("s", labelled("Alive", "Dead", "dead ", codes=CAUSE), [[CAUSE > 0]]),
    "two ways of censoring": ("s", labelled("Alive", "Dead", "Lost to follow-up", codes=CAUSE), [[CAUSE == 1]]),
    "0/1/2": ("s", CAUSE, [[CAUSE == 1, CAUSE == 2]]),
    "five causes": ("s", np.arange(N) % 6, [[np.arange(N) % 6 == k for k in range(1, 6)]]),
    "1/2/3": ("s", CAUSE + 1, [[CAUSE == 1, CAUSE == 2], [CAUSE == 0, CAUSE == 1, CAUSE == 2]]),
    "levels 1, 2": ("s", pd.Categorical(DEAD + 1), [[DEAD], [1 - DEAD, DEAD]]),
    "levels 1, 0": ("s", pd.Categorical(DEAD, [1, 0]), [[DEAD], [1 - DEAD]]),
    **{name: (name, 1 - DEAD, [[DEAD]]) for name in ("CNSR", "cnsr", "CNSR_OS", "PFSCNSR", "os cnsr")},
    "CNSR with reasons": ("CNSR", CAUSE, [[CAUSE == 0]]),
    "logical CNSR": ("CNSR", DEAD == 0, [[DEAD]]),
    "categorical CNSR": ("CNSR", pd.Categorical(1 - DEAD), [[DEAD]]),
    "CNSR Y/N": ("CNSR", labelled("Y", "N"), [[DEAD]]),
    "censored Yes/No": ("censored", pd.Categorical(labelled("Yes", "No")), [[DEAD]]),
    "1 or blank": ("s", np.where(DEAD, 1, np.nan), [[DEAD]]),
    "0 or blank": ("s", np.where(DEAD, np.nan, 0), [[DEAD]]),
    "Dead or blank": ("s", labelled("", "Dead"), [[DEAD]]),
    "causes or blank": ("s", labelled(None, "death", "relapse", codes=CAUSE), [[CAUSE == 1, CAUSE == 2]]),
}


@pytest.mark.parametrize("case", STATUSES)
def test_advice_on_a_status(case):
    name, values, readings = STATUSES[case]
    data = pd.DataFrame({"t": TIME, name: values})
    for left, truths in zip(suggestions(f"Surv(t, `{name}`) ~ 1", data), readings, strict=True):
        assert_same_curves(left, data, truths)


START = pd.Timestamp("2020-01-01")
DATA = pd.DataFrame(
    {
        "t": TIME,
        "zero": 0,
        "dead": DEAD,
        "flag": DEAD == 1,
        "cause": CAUSE,
        "code": DEAD + 1,
        "CNSR": CAUSE,
        "blanked": np.where(CAUSE, CAUSE, np.nan),
        "vital": labelled("Alive", "Dead"),
        "patchy": np.where(GAP, "Unknown", labelled("Alive", "Dead")),
        "mixed": labelled("Alive", "Dead", "Deceased", codes=CAUSE),
        "start": START,
        "end": START + pd.to_timedelta(TIME, unit="D"),
    }
)
FORMULAS = {
    "Surv(t, factor(code))": [[DEAD], [1 - DEAD, DEAD]],
    "Surv(zero, t, cause)": [[CAUSE == 1, CAUSE == 2]],
    "Surv(t, code * 2 - 2)": [[DEAD]],
    "Surv(t, 1 - CNSR)": [[CAUSE == 0]],
    "Surv(t, blanked == 1) + Surv(t, blanked == 2)": [[CAUSE == 1, CAUSE == 2]],
    'Surv(t, patchy != "Alive")': [[DEAD_WITH_GAPS]],
    'Surv(t, mixed == "Dead")': [[CAUSE > 0]],
    "Surv(dead, t)": [[DEAD]],
    "Surv(flag, t)": [[DEAD]],
    "Surv(vital, t)": [[DEAD]],
    "Surv(cause, t)": [[CAUSE == 1, CAUSE == 2]],
    "Surv(zero, dead, t)": [[DEAD]],
    "Surv(end, dead)": [[DEAD]],
    "Surv(start, end, dead)": [[DEAD]],
}


@pytest.mark.parametrize("wrong", FORMULAS)
def test_advice_on_a_formula(wrong):
    for left, truths in zip(suggestions(f"{wrong} ~ 1", DATA), FORMULAS[wrong], strict=True):
        assert_same_curves(left, DATA, truths)


def test_advice_on_ones_beside_a_status_coded_from_one():
    data = DATA.assign(ones=1)
    lefts = suggestions("Surv(t, ones) + Surv(t, code) ~ 1", data)
    for left, truth in zip(lefts, (np.zeros(N), np.ones(N)), strict=True):
        assert_same_curves(left, data, [truth])


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("(1 | cause)", "factor(cause)"),
        ("(1 + code | cause)", "factor(cause)"),
        ("(code | cause)", "factor(cause)"),
        ("cause / 1", "I(cause / 1)"),
        ("I(blanked == NA)", "is.na(blanked)"),
    ],
)
def test_advice_on_a_term(wrong, right):
    (term,) = suggestions(f"Surv(t, dead) ~ {wrong}", DATA)
    found, expected = (ptmess.survfit(f"Surv(t, dead) ~ {x}", DATA).tidy() for x in (term, right))
    pd.testing.assert_frame_equal(found, expected)


def test_advice_on_a_random_effect_also_offers_clusters():
    with pytest.raises(PtmessError) as error:
        ptmess.concordance("Surv(t, dead) ~ (1 | cause)", DATA, TIME % 5)
    (term,) = re.findall(r"cluster\(\w+\)", str(error.value))
    found, expected = (ptmess.concordance(f"Surv(t, dead) ~ {x}", DATA, TIME % 5) for x in (term, "cluster(cause)"))
    pd.testing.assert_frame_equal(found.tidy(), expected.tidy())
