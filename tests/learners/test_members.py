"""The parts of the built-in learner, each on its own; and a new member, from fitting to loading."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.stats import spearmanr

import ptmess
from ptmess._data.design.covariates import Covariates
from ptmess._data.study import read_study
from ptmess._learners.binning import learn_bins
from ptmess._learners.blend import WeightPrior, blend
from ptmess._learners.hybrid import fit_hybrid, held_out_scores
from ptmess._learners.members.additive import fit_additive, fit_without_folds, make_basis
from ptmess._learners.members.members import MEMBERS, Entry
from ptmess._learners.members.ridge import fit_ridge
from ptmess._learners.methods import METHODS, Method
from ptmess._learners.sampling import Sampling
from ptmess._learners.trees.counts import make_counts
from ptmess._learners.trees.matrix import TOP_CODE
from ptmess._model import read_settings, start_training
from ptmess._process.outcomes import Outcomes
from ptmess._stored import is_array, require
from ptmess._workers import Workers

FORMULA = "Surv(t1, d1) + Surv(t2, d2) ~ age + nodes + arm"


def covariates(*columns, n_levels=None):
    return Covariates(np.array(columns, float), np.array(n_levels or [0] * len(columns)))


def poisson_counts(log_ratio, rng):
    return make_counts(rng.poisson(np.exp(log_ratio)), np.ones(len(log_ratio)))


def test_few_values_get_a_bin_each_with_edges_halfway():
    binned = learn_bins(covariates([5, 1, np.nan, 3, 1]))
    assert_array_equal(binned.codes, [[3, 1, 0, 2, 1]])
    assert_array_equal(binned.binning.apply(covariates([-9, 2, 2.01, 4.01, 99, np.nan])), [[1, 1, 2, 3, 3, 0]])


def test_many_values_get_equal_bins_and_a_spike_keeps_to_itself():
    x = np.random.default_rng(0).normal(size=TOP_CODE * 10)
    spiked = np.where(np.abs(x) < 0.5, 0, x)
    plain, with_spike = learn_bins(covariates(x, spiked)).codes
    assert_array_equal(np.bincount(plain), [0] + [10] * TOP_CODE)
    assert_array_equal(with_spike == with_spike[spiked == 0][0], spiked == 0)
    assert (np.diff(with_spike[np.argsort(spiked)].astype(int)) >= 0).all()


def test_levels_count_by_appearance_and_an_unseen_one_is_missing():
    binned = learn_bins(covariates([2, 0, 2, 3], [7, 7, 7, 7], n_levels=[4, 0]))
    assert_array_equal(binned.binning.apply(covariates([0, 1, 2, 3], [7] * 4, n_levels=[4, 0]))[0], [2, 0, 1, 3])
    assert_array_equal(binned.columns, [0])


def test_the_additive_model_recovers_a_curve_a_factor_and_gaps_and_ignores_noise():
    rng = np.random.default_rng(0)
    x, noise, level = rng.uniform(-1, 1, 8000), rng.normal(size=8000), rng.integers(4, size=8000)
    x[:800] = np.nan
    truth = np.where(np.isnan(x), -0.5, x**2) + np.array([0, 0.5, -0.5, 0.2])[level]
    binned = learn_bins(covariates(x, noise, level, n_levels=[0, 0, 4]))
    model = fit_additive(make_basis(binned), binned.codes, poisson_counts(truth, rng)[None], True, Workers())
    error = model.predict(binned.codes)[:, 0] - (truth - truth.mean())
    assert np.sqrt(np.mean(error**2)) < 0.06
    shuffled = binned.codes.copy()
    shuffled[1] = rng.permutation(shuffled[1])
    assert np.std(model.predict(shuffled) - model.predict(binned.codes)) < 0.025


def test_a_folds_outcomes_do_not_reach_its_additive_scores():
    rng = np.random.default_rng(1)
    x, fold = rng.normal(size=300), np.arange(300) % 3
    binned, counts = learn_bins(covariates(x)), poisson_counts(x / 2, rng)[None]
    changed = counts.copy()
    changed["observed"][:, fold == 0] = 1
    sampling, rows = Sampling(np.arange(300), (fold,), fold.max() + 1), np.arange(300, dtype=np.uint32)

    def scores(counts):
        models = fit_without_folds(make_basis(binned), binned.codes, counts, sampling, Workers())
        return sampling.cross_fitted(rows, 1, lambda k, own: models[k].predict(binned.codes, own))[:, 0]

    before, after = scores(counts), scores(changed)
    assert_array_equal(before == after, fold == 0)


def test_the_blend_maximises_the_penalised_likelihood_and_is_cross_fitted(monkeypatch):
    monkeypatch.setattr("ptmess._learners.blend._PRIOR_PRECISIONS", np.array([100.0, 100.0]))
    rng = np.random.default_rng(2)
    members, prior, fold = rng.normal(size=(3, 2000)) / 2, np.array([0.3, 0.3, 0.3]), np.arange(2000) % 5
    time = rng.exponential(np.exp(-np.array([0.8, 0.2, -0.5]) @ members))

    def optimum(folds):
        def loss(weights):
            latest_first = [(weights @ members)[fold == k][np.argsort(-time[fold == k])] for k in folds]
            likelihood = sum(np.sum(score - np.log(np.cumsum(np.exp(score)))) for score in latest_first)
            return 100 / 2 * np.sum((weights - prior) ** 2) - likelihood

        return minimize(loss, prior, bounds=[(0, None)] * 3).x

    weights, scores = blend(
        members.T, WeightPrior(prior, np.ones(3)), Outcomes(time, np.ones(2000, int)).risk_sets, fold
    )
    assert_allclose(weights, optimum(range(5)), atol=1e-3)
    assert weights[2] == 0
    assert_allclose(scores[fold == 0], optimum(range(1, 5)) @ members[:, fold == 0], atol=3e-3)


def test_without_events_the_blend_keeps_its_prior():
    blended = blend(
        np.eye(2),
        WeightPrior(np.array([0.7, 0.3]), np.ones(2)),
        Outcomes(np.ones(2), np.zeros(2, int)).risk_sets,
        np.arange(2),
    )
    assert_allclose(blended.weights, [0.7, 0.3])


def learned(formula, data):
    study = read_study(formula, data)
    _, x = study.for_learning()
    training = start_training(x, study.cohort, read_settings("hybrid", None, 10, 0), Workers(), needs_held_out=True)
    return training, fit_hybrid(training).scores[0]


@pytest.mark.parametrize("left", ["Surv(time, status)", "Surv(entry, time, status)"])
@pytest.mark.parametrize("n", [300, 3000])
def test_a_signal_that_all_but_decides_the_time_is_learned(left, n):
    rng = np.random.default_rng(5)
    x, z = rng.normal(size=(2, n))
    time = np.exp(-x - z) * rng.exponential(size=n) ** 0.02
    data = pd.DataFrame({"entry": time * rng.random(n), "time": time, "status": 1, "x": x, "z": z})
    fit = ptmess.fit(f"{left} ~ x + z", data, n_trees=10)
    assert spearmanr(fit.predict()["status"], x + z).statistic > 0.99


def test_a_rare_group_that_fails_first_does_not_send_the_ridge_astray():
    rng = np.random.default_rng(6)
    is_rare = np.arange(2000) < 130
    data = pd.DataFrame({"time": rng.random(2000) + ~is_rare, "status": 1, "rare": 1.0 * is_rare})
    training, scores = learned("Surv(time, status) ~ rare", data)
    assert np.abs(np.vstack(training.ridges[0])).max() < 15
    assert scores[is_rare].min() > scores[~is_rare].max() + 3


def test_a_failure_to_converge_is_an_error(monkeypatch, cohort):
    training, scores = learned(FORMULA, cohort)
    monkeypatch.setattr("ptmess._inference.newton._MOST_STEPS", 0)
    sets, x = training.risk_sets[0], scores[:, None]
    with pytest.raises(ptmess.PtmessError, match="did not converge"):
        fit_ridge(sets, x, training.sample, training.sampling)
    with pytest.raises(ptmess.PtmessError, match="did not converge"):
        blend(x, WeightPrior(np.ones(1), np.ones(1)), sets, training.sampling.fold)


@dataclass(frozen=True)
class Slope:
    """A toy member: the first covariate's bin. It learns nothing, so its scores are out of sample."""

    slopes: np.ndarray
    held_out_by = "cross-fitted"

    @classmethod
    def fit(cls, training):
        return cls(np.full(len(training.outcomes), 1 / training.binned.codes[0].std()))

    def weighted(self, weights):
        return Slope(self.slopes * weights[:, 0])

    def predict(self, codes, rows, held_out):
        return np.outer(codes[0, rows], self.slopes)

    def store(self):
        return {"slopes": self.slopes}

    @classmethod
    def restore(cls, stored, n_codes, n_events):
        require(is_array(stored["slopes"], float, n_events), "slopes")
        return cls(stored["slopes"])


def test_a_new_member_takes_one_line(monkeypatch, tmp_path):
    monkeypatch.setitem(MEMBERS, "slope", Entry(Slope, 0.3))
    rng = np.random.default_rng(3)
    x = rng.normal(size=400)
    data = pd.DataFrame({"time": rng.exponential(np.exp(-x)), "status": 1, "x": x})
    fit = ptmess.fit("Surv(time, status) ~ x", data, n_trees=20)
    shares = fit.tidy().filter(like="weight_")
    assert shares["weight_slope"][0] > 0.1
    assert_allclose(shares.sum(axis=1), 1)
    ends = pd.DataFrame({"x": [x.min(), x.max()]})
    with monkeypatch.context() as silenced:
        silenced.setattr(Slope, "predict", lambda *_: 0)
        without = np.diff(fit.predict(ends)["status"])[0]
    assert np.diff(fit.predict(ends)["status"])[0] - without > 0.1
    fit.save(tmp_path / "model")
    loaded = ptmess.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.predict(data), fit.predict(data), check_exact=True)
    assert str(loaded.summary()) == str(fit.summary())


def test_a_new_method_takes_one_line(monkeypatch, cohort):
    monkeypatch.setitem(METHODS, "again", Method(METHODS["forest"].learn))
    new, old = (ptmess.fit(FORMULA, cohort, method=method, n_trees=5) for method in ("again", "forest"))
    assert_array_equal(new.predict(), old.predict())
    table = ptmess.compare(FORMULA, cohort, methods=["forest", "again"], folds=2, n_trees=5).tidy()
    assert_array_equal(*(rows["estimate"] for _, rows in table.groupby("method")))


@pytest.mark.parametrize("name", MEMBERS)
def test_a_member_predicts_the_scores_that_it_was_weighted_on(cohort, name):

    study = read_study(FORMULA, cohort)
    _, x = study.for_learning()
    training = start_training(x, study.cohort, read_settings("hybrid", None, 10, 0), Workers(), needs_held_out=True)
    member = MEMBERS[name].kind.fit(training)
    scores = held_out_scores(member, training)
    weights = np.random.default_rng(4).random(scores.shape[:2])
    codes, rows = training.binned.binning.apply(x), np.arange(x.n_rows, dtype=np.uint32)
    predicted = member.weighted(weights).predict(codes, rows, training.sampling)
    assert_allclose(predicted, np.einsum("kv,kvi->ik", weights, scores), atol=1e-5)
