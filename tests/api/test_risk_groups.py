from dataclasses import replace

import numpy as np
import pytest

import ptmess
from ptmess import PtmessError
from ptmess._api.scoring import _roundest
from ptmess._inference.groups import cuts_for, quantile_cuts, quantile_groups


@pytest.fixture(scope="module")
def fit():
    return ptmess.fit("Surv(dtime, death) ~ age + nodes", ptmess.datasets.load_colon(), method="forest", n_trees=50)


def sizes(groups):
    return groups.median().tidy().set_index("group")["n"].to_dict()


@pytest.mark.parametrize("n_groups", [2, 3, 5, 10])
def test_stored_cuts_give_the_quantile_groups(n_groups):
    rng = np.random.default_rng(0)
    for values in (rng.normal(size=500), rng.poisson(0.5, 500), np.zeros(500)):
        weight = rng.random(500)
        cuts = cuts_for(quantile_cuts(values, weight), n_groups)
        assert np.array_equal(np.searchsorted(cuts, values), quantile_groups(values, weight, n_groups))


def test_a_sicker_cohort_keeps_the_development_cuts(fit, colon, tmp_path):
    sicker = colon.query("nodes > 6")
    fit.save(tmp_path / "model")
    for model in (fit, ptmess.load(tmp_path / "model")):
        assert sizes(model.risk_groups(sicker)) == {"high": len(sicker)}
        assert "development data" in str(model.risk_groups(sicker))


def test_a_model_without_cuts_recuts_and_says_so(fit, colon):
    old = ptmess.Fit(replace(fit._record, findings=replace(fit._record.findings, risk_cuts=None)), None, 1)
    groups = old.risk_groups(colon.query("nodes > 6"))
    assert len(sizes(groups)) == 3 and "has no cuts" in str(groups)


def test_cuts_on_the_scale_of_a_probability(fit, colon):
    risk = fit.predict(type="incidence", times=1826).iloc[:, 0]
    groups = fit.risk_groups(colon, cuts=[0.5, 0.001], times=1826)
    assert sizes(groups) == {"0.1% to 50%": (risk < 0.5).sum(), "50% or more": (risk >= 0.5).sum()}


@pytest.mark.parametrize(
    "arguments",
    [{"cuts": 0.2}, {"times": 365}, {"cuts": 0.2, "times": 365, "groups": 2}]
    + [{"cuts": cuts, "times": 365} for cuts in (20, [], "low", [np.nan])]
    + [{"cuts": 0.2, "times": times} for times in ([365, 730], 1e6)],
)
def test_bad_cuts(fit, arguments):
    with pytest.raises(PtmessError):
        fit.risk_groups(**arguments)


def test_default_times_are_round(fit):
    assert [_roundest(*x) for x in [(310, 372, 480), (0.26, 0.28, 0.33), (71, 73, 77), (0, 0, 0)]] == [400, 0.3, 75, 0]
    times = fit.evaluate().tidy()["time"].dropna().unique()
    assert len(times) == 3 and not (times % 100).any()
