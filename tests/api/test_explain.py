from itertools import product
from math import comb

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge

import ptmess
from ptmess import PtmessError

BOTH = "Surv(rtime, recur) + Surv(dtime, death)"
EIGHT = ["rx", "sex", "age", "obstruct", "nodes", "differ", "extent", "surg"]
INCIDENCE = {"type": "incidence", "times": [1826]}


def exact_values(fit, subject, background, columns, **request):
    """Shapley's formula over all subsets of the columns and all rows of the background: (outputs, columns)."""
    n = len(columns)
    subsets = np.array(list(product([False, True], repeat=n)))
    mixed = background[columns].iloc[np.tile(np.arange(len(background)), len(subsets))].reset_index(drop=True)
    for j, name in enumerate(columns):
        mixed.loc[subsets[:, j].repeat(len(background)), name] = subject[name].iloc[0]
    worth = fit.predict(mixed, **request).to_numpy().reshape(len(subsets), len(background), -1).mean(axis=1)
    values = []
    for without in ~subsets.T:
        weight = [1 / (n * comb(n - 1, size)) for size in subsets[without].sum(axis=1)]
        values.append(weight @ (worth[~without] - worth[without]))
    return np.transpose(values)


def estimates(explanation):
    return explanation.tidy()["estimate"].to_numpy().reshape(*explanation.prediction.shape, -1)


@pytest.fixture(scope="module")
def colon():
    return ptmess.datasets.load_colon()[:400]


@pytest.fixture(scope="module")
def hybrid(colon):
    return ptmess.fit(f"{BOTH} ~ {' + '.join(EIGHT)}", colon, n_trees=20)


@pytest.fixture(scope="module")
def cox(colon):
    return ptmess.fit(f"{BOTH} ~ rx + age + I(age^2) + extent", colon, method="cox")


def test_a_linear_model_gives_its_slope_times_the_distance_from_the_weighted_mean(colon):
    data = colon.assign(w=colon["age"] ** 2)
    fit = ptmess.fit("Surv(dtime, death) ~ age + extent", data, weights="w", method="cox")
    slopes = np.diff(fit.predict(pd.DataFrame({"age": [0, 1, 1], "extent": [0, 0, 1]}))["death"])
    x = data[["age", "extent"]].to_numpy(float)
    expected = slopes * (x[:3] - np.average(x, axis=0, weights=data["w"]))
    assert_allclose(estimates(fit.explain(data[:3]))[:, 0], expected, atol=1e-10)
    assert_allclose(estimates(fit.explain(data[:3], background=data))[:, 0], expected, atol=1e-10)


@pytest.mark.parametrize("asked", [{}, INCIDENCE])
def test_values_are_close_to_the_exact_ones(colon, hybrid, asked):
    error = estimates(hybrid.explain(colon[:1], **asked))[0] - exact_values(hybrid, colon[:1], colon, EIGHT, **asked)
    assert (np.abs(error).max(axis=1) < 0.02 * np.ptp(hybrid.predict(colon, **asked).to_numpy(), axis=0)).all()


def test_terms_are_computed_anew_from_their_columns(colon):
    fit = ptmess.fit("Surv(dtime, death) ~ rx * age + I(nodes / age) + log(age)", colon, method="cox")
    exact = exact_values(fit, colon[:1], colon[1:33], ["rx", "age", "nodes"])
    assert_allclose(estimates(fit.explain(colon[:1], background=colon[1:33]))[0], exact, atol=1e-10)


@pytest.mark.parametrize("method", ["forest", "cox", "paper", "paper-independent", Ridge()])
def test_values_add_up_for_every_method(colon, method):
    fit = ptmess.fit(f"{BOTH} ~ rx + age + nodes", colon, method=method, n_trees=5)
    for asked in ({}, {"type": "state", "times": [365, 1826]}):
        predicted = fit.predict(colon, **asked)
        assert_allclose(
            estimates(fit.explain(colon[:2], **asked)).sum(axis=2), (predicted - predicted.mean())[:2], atol=1e-12
        )


def test_a_landmark_compares_with_others_of_the_same_history(colon, cox):
    asked = {**INCIDENCE, "landmark": 1000}
    explanation = cox.explain(colon[:2], **asked)
    for i, history in enumerate([{"recur": colon["rtime"].iloc[0]}, {}]):
        assert_allclose(explanation.mean.iloc[i], cox.predict(colon, **asked, history=history).mean())
    assert_allclose(estimates(explanation).sum(axis=2), cox.predict(colon[:2], **asked) - explanation.mean, atol=1e-12)


def test_values_depend_neither_on_other_subjects_nor_on_the_order_of_the_background(colon, hybrid):
    alone = hybrid.explain(colon[2:3], background=colon[::-1], **INCIDENCE)
    assert_allclose(estimates(alone)[0], estimates(hybrid.explain(colon[:3], **INCIDENCE))[2], atol=1e-12)


def test_a_loaded_model_needs_a_background_or_enough_rows(colon, cox, tmp_path):
    cox.save(tmp_path / "cox.ptmess")
    loaded = ptmess.load(tmp_path / "cox.ptmess")
    with pytest.raises(PtmessError, match="background="):
        loaded.explain(colon[:1])
    assert_frame_equal(loaded.explain(colon[:1], background=colon).tidy(), cox.explain(colon[:1]).tidy())
    assert "the 50 rows explained" in " ".join(str(loaded.explain(colon[:50])).split())


def test_one_column_takes_all_and_none_is_an_error(colon):
    explanation = ptmess.fit(f"{BOTH} ~ nodes", colon, method="cox").explain(colon[:2], **INCIDENCE)
    assert_allclose(estimates(explanation)[:, :, 0], explanation.prediction - explanation.mean)
    with pytest.raises(PtmessError, match="no covariates"):
        ptmess.fit(f"{BOTH} ~ 1", colon).explain(colon[:1])


@pytest.mark.parametrize("n_rows", [1, 5])
def test_tables_and_plots_with_a_time_past_the_follow_up(colon, cox, n_rows):
    explanation = cox.explain(colon[:n_rows], type="incidence", times=[1826, 9999])
    table = explanation.tidy()
    assert list(table) == ["subject", "event", "time", "term", "value", "estimate"]
    assert table["value"][:3].tolist() == colon.loc[0, ["rx", "age", "extent"]].tolist()
    assert (table["estimate"].isna() == (table["time"] == 9999)).all()
    assert "missing prediction" in str(explanation)
    axes = explanation.plot()
    assert [ax.get_title() for ax in axes[:2]] == ["recur at time 1826", "recur at time 9999"]
    plt.close(axes[0].figure)
