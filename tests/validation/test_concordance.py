import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError

ONE = "Surv(time, status) ~ 1"


def estimate(data, risk, **options):
    return ptmess.concordance(ONE, data, risk, **options).tidy().iloc[0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.8157894737, 0.118013343]),
        ({"weights": "weight"}, [0.8020833333, 0.1036095308]),
        ({"method": "uno"}, [0.7788944724, 0.1448195773]),
    ],
)
def test_rs_values(toy, options, expected):
    assert_allclose(estimate(toy, "risk", **options)[["estimate", "std_error"]].tolist(), expected)


def test_uno_under_ties():
    data = pd.DataFrame({"time": [3, 3, 5, 6, 8, 9], "status": [1, 0, 1, 0, 1, 0]})
    assert_allclose(estimate(data, [2, 5, 4, 1, 0, 3], method="uno")["estimate"], 0.5065, atol=5e-5)


@given(
    st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(0, 3)), min_size=1, max_size=25), st.integers(0, 5)
)
def test_counts_match_a_loop_over_pairs(rows, horizon):
    counts = dict.fromkeys(["concordant", "discordant", "tied_risk", "tied_time", "tied_both"], 0)
    for i, (time, event, risk) in enumerate(rows):
        for other_time, other_event, other_risk in rows[:i] + rows[i + 1 :] if event and time <= horizon else []:
            if other_time == time and other_event:
                counts["tied_both" if risk == other_risk else "tied_time"] += 0.5
            elif other_time >= time:
                counts["tied_risk" if risk == other_risk else "concordant" if risk > other_risk else "discordant"] += 1
    result = estimate(pd.DataFrame(rows, columns=["time", "status", "risk"]), "risk", horizon=horizon)
    assert result[list(counts)].to_dict() == counts


def test_risk_is_matched_by_index(toy):
    assert estimate(toy, toy["risk"][::-1])["estimate"] == estimate(toy, toy["risk"].to_numpy())["estimate"]
    with pytest.raises(PtmessError, match="index"):
        estimate(toy, toy["risk"].set_axis(range(5, 13)))
    with pytest.raises(PtmessError, match="8 rows"):
        estimate(toy, [1, 2])


def test_missing_risks_are_left_out_and_counted(toy):
    result = ptmess.concordance(ONE, toy, toy["risk"].mask(toy["time"] == 3))
    assert result.tidy()["estimate"].item() == estimate(toy[toy["time"] != 3], "risk")["estimate"]
    assert "missing outcome or risk: 1" in str(result)


def test_no_comparable_pairs(toy):
    assert np.isnan(estimate(toy.assign(status=0), "risk")["estimate"])
