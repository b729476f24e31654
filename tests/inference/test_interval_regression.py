import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError
from tests.visit_cohorts import ILL, ILLNESS_DEATH, WITH_ENTRY, simulate, true_states

FORMULA = f"{ILLNESS_DEATH} ~ x1 + x2 + x3"
LOG_RATIOS = [0.7, -0.5, 0, 0.3, 0, 0.5, 0.3, 0, 0.5]


@pytest.fixture(scope="module")
def visits():
    return simulate(1500, 0)[0]


@pytest.fixture(scope="module")
def models(visits):
    return ptmess.coxph(FORMULA, visits, type="transition")


@pytest.mark.parametrize("left", [ILLNESS_DEATH, WITH_ENTRY])
def test_ratios_and_baselines_of_each_transition(left):
    data, _ = simulate(6000, 1, entry=left == WITH_ENTRY)
    models = ptmess.coxph(f"{left} ~ x1 + x2 + x3", data, type="transition")
    table = models.tidy()
    assert table.event.unique().tolist() == ["event-free -> ill", "event-free -> death", "ill -> ill + death"]
    assert (abs(table.estimate - LOG_RATIOS) < 3 * table.std_error).all()
    by_event = models.baseline().tidy().groupby("event", sort=False)
    rates = [np.diff(np.interp([3, 8], x.time, x.cumulative_hazard))[0] / 5 for _, x in by_event]
    assert_allclose(rates, [0.1, 0.04, 0.12], rtol=0.2)


def test_exact_times_give_nearly_cox_s_ratios(colon):
    data = colon.assign(right=colon.dtime.where(colon.death == 1))
    right = "rx + ns(age, 3) + sex * obstruct"
    exact = ptmess.coxph(f"Surv(dtime, death) ~ {right}", data).tidy()
    ours = ptmess.coxph(f"Surv(dtime, right, type = 'interval2', name = 'death') ~ {right}", data).tidy()
    pd.testing.assert_frame_equal(ours[["event", "term", "reference"]], exact[["event", "term", "reference"]])
    assert (abs(ours.estimate - exact.estimate) < 0.1 * exact.std_error).all()
    assert_allclose(ours.std_error, exact.std_error, rtol=0.1)


def test_each_event_s_own_model(visits, models):
    table = ptmess.coxph(FORMULA, visits).tidy()
    assert_allclose(table.estimate[:3], models.tidy().estimate[:3])
    assert_allclose(table.estimate[3:], ptmess.coxph("Surv(time, death) ~ x1 + x2 + x3", visits).tidy().estimate)


def test_copies_in_a_cluster_add_no_information(visits, models):
    twice = pd.concat([visits, visits]).assign(family=np.tile(np.arange(len(visits)), 2))
    clustered = ptmess.coxph(f"{FORMULA} + cluster(family)", twice, type="transition")
    assert_allclose(clustered.tidy().std_error, models.tidy().std_error, rtol=0.05)
    assert "robust" in str(clustered)


def test_weights_count_as_copies(visits):
    weights = 1 + 2 * (visits.x4 > 0)
    weighted = ptmess.coxph(f"{ILL} ~ x1 + x2", visits, weights=weights).tidy()
    copies = visits.assign(family=visits.index).loc[visits.index.repeat(weights)]
    copied = ptmess.coxph(f"{ILL} ~ x1 + x2 + cluster(family)", copies).tidy()
    assert_allclose(weighted.estimate, copied.estimate, atol=0.01)
    assert_allclose(weighted.std_error, copied.std_error, rtol=0.03)


def test_no_number_for_what_the_data_cannot_estimate(visits):
    spared = visits.right.isna() & (visits.x4 > 1)
    data = visits.assign(spared=spared, again=2 * visits.x1, same=0.1, x2=visits.x2.where(visits.index >= 10))
    models = ptmess.coxph(f"{ILL} ~ x1 + spared + again + same + x2", data)
    assert models.tidy().estimate.isna().tolist() == [False, True, True, True, False]
    assert "not bounded" in str(models) and "aliased" in str(models)
    assert models.glance().tidy().n_dropped.item() == 10


def test_coxph_and_fit_predict_from_one_model(visits, models, tmp_path):
    fit = ptmess.fit(FORMULA, visits, method="cox")
    fit.save(tmp_path / "model.ptmess")
    new = simulate(200, 5)[0]
    covariates = new.filter(like="x")
    states = models.predict(covariates, type="state", times=5)
    assert np.abs(states.to_numpy() - true_states(new, 5).to_numpy()).mean() < 0.02
    for other in (fit, ptmess.load(tmp_path / "model.ptmess")):
        assert_allclose(other.predict(covariates, type="state", times=5), states, atol=1e-3)
    assert_allclose(fit.predict(covariates), ptmess.coxph(FORMULA, visits).predict(covariates), atol=0.01)
    later = {"type": "incidence", "landmark": 3, "times": 6}
    assert_allclose(fit.predict(new, **later), models.predict(new, **later), atol=1e-3)
    assert "ill" in str(fit.summary())


def test_fit_shrinks_where_there_are_too_many_columns(visits):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 60))).add_prefix("z")
    data = visits[:200].join(noise)
    states = ptmess.fit(f"{ILLNESS_DEATH} ~ .", data, method="cox").predict(data, type="state", times=5)
    assert_allclose(states.sum(axis=1), 1)


def test_tables_and_plots(models):
    assert_allclose(np.sqrt(np.diag(models.vcov("event-free -> ill"))), models.tidy().std_error[:3])
    assert_allclose(models.anova().tidy().statistic[:3], models.tidy().statistic[:3] ** 2)
    assert "HR (95% CI)" in str(models.journal())
    assert len(models.plot()) == 3


def test_what_needs_exact_times_is_refused(visits, models):
    for options in ({"ties": "efron"}, {"type": "fine-gray"}):
        with pytest.raises(PtmessError, match="needs exact times"):
            ptmess.coxph(FORMULA, visits, **options)
    for term in ("strata(x4 > 0)", "offset(x4)"):
        with pytest.raises(PtmessError, match="neither strata"):
            ptmess.coxph(f"{FORMULA} + {term}", visits)
        with pytest.raises(PtmessError, match="neither strata"):
            ptmess.fit(f"{FORMULA} + {term}", visits, method="cox")
    with pytest.raises(PtmessError, match="partial likelihood"):
        models.zph()
    with pytest.raises(PtmessError, match="partial likelihood"):
        models.anova(test="lr")


@pytest.mark.parametrize("seed", range(6))
def test_rare_levels_converge_and_leave_no_estimate_to_the_prior(seed):
    data = simulate(600, seed)[0].assign(group=np.repeat(list("abcde"), [300, 288, 3, 4, 5]))
    table = ptmess.coxph(f"{ILLNESS_DEATH} ~ x1 + group", data, type="transition").tidy()
    assert table.estimate.abs().max() < 5
    assert table.estimate[table.term.isin(["x1", "groupb"])].notna().all()
