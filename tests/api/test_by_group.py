import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from statsmodels.stats.meta_analysis import combine_effects

import ptmess
from ptmess import PtmessError

FORMULA = "Surv(rtime, recur) + Surv(dtime, death) ~ age + nodes + extent"
COLUMNS = ["estimate", "std_error", "conf_low", "conf_high"]
KEYS = ["event", "metric"]


@pytest.fixture(scope="module")
def colon():
    data = ptmess.datasets.load_colon()
    return data.assign(centre=np.resize(["north", "east", "south", "west"], len(data)))


@pytest.fixture(scope="module")
def fit(colon):
    return ptmess.fit(FORMULA, colon, method="cox")


@pytest.mark.parametrize("options", [{"times": 1000}, {"landmark": 365, "horizon": 700}])
def test_a_group_is_scored_as_a_cohort_of_its_own(fit, colon, options):
    alone = fit.evaluate(colon.query("centre == 'east'"), **options)
    expected = pd.concat([alone.tidy(), alone.calibration_measures().tidy()]).query("metric != 'ici'").set_index(KEYS)
    table = fit.evaluate(colon, by="centre", **options).tidy()
    assert table["group"].tolist()[:5] == ["east", "north", "south", "west", "pooled"]
    found = table.query("group == 'east'").set_index(KEYS).loc[expected.index]
    assert_allclose(found[COLUMNS], expected[COLUMNS], rtol=1e-6)


@pytest.mark.parametrize(
    ("metric", "link", "slope"),
    [("auc", special.logit, lambda p: p * (1 - p)), ("oe", np.log, lambda x: x), ("slope", np.array, np.ones_like)],
)
def test_pooling_agrees_with_statsmodels(fit, colon, metric, link, slope):
    data = colon.assign(centre=colon["centre"].mask(colon["rx"] == "Lev+5FU", "treated"))
    rows = fit.evaluate(data, times=1500, by="centre").tidy().query("event == 'recur' and metric == @metric")
    groups, pooled = rows[:-1], rows.iloc[-1]
    y, variance = link(groups["estimate"].to_numpy()), (groups["std_error"] / slope(groups["estimate"])) ** 2
    other = combine_effects(y, variance.to_numpy(), method_re="pm", atol=1e-12)
    assert other.tau2 > 0 or metric != "oe"
    limits = stats.t.interval(0.95, 4, other.mean_effect_re, other.sd_eff_w_re)
    prediction = stats.t.interval(0.95, 3, other.mean_effect_re, np.sqrt(other.tau2 + other.sd_eff_w_re**2))
    found = pooled[["estimate", "conf_low", "conf_high", "pred_low", "pred_high"]].to_numpy(float)
    assert_allclose(link(found), [other.mean_effect_re, *limits, *prediction], atol=1e-6)


def test_training_rows_take_an_expression_of_the_columns_kept(fit, colon):
    table = fit.evaluate(times=1000, by="age > 60").tidy()
    assert table["n"].tolist()[:3] == [sum(colon["age"] <= 60), sum(colon["age"] > 60), len(colon)]
    assert table["pred_low"].isna().all()
    pd.testing.assert_frame_equal(table, fit.evaluate(colon, times=1000, by="age > 60").tidy())


@pytest.mark.parametrize("censoring", ["auto", "~ age + centre"])
def test_small_centres_and_missing_ones(fit, colon, censoring):
    data = colon.copy()
    data.loc[data.index[:10], "centre"] = None
    data.loc[data.index[10:22], "centre"] = "small"
    data.loc[data.index[22], "centre"] = "single"
    data.loc[data[23:].query("recur == 0 and death == 0").index[:20], "centre"] = "no events"
    result = fit.evaluate(data, times=1000, by="centre", censoring=censoring)
    c, oe = (
        result.tidy().query(f"event == 'death' and metric == '{x}'").set_index("group") for x in ("concordance", "oe")
    )
    assert c.loc[["small", "single", "no events"], "conf_low"].isna().all()
    assert oe.loc["no events", "estimate"] == 0 and np.isnan(c.loc["no events", "estimate"])
    assert c.loc["pooled", "n"] == len(data) - 10 - 1 - 20
    assert c.loc["pooled", "conf_low"] < c["estimate"].median() < c.loc["pooled", "conf_high"]
    assert "centre is missing: 10" in str(result) and "'no events'" in str(result.journal())
    assert len(result.plot(metrics="auc")) == 2


def test_the_plot_is_for_one_time(fit):
    result = fit.evaluate(times=[500, 1000], by="age > 60")
    assert [x.get_xlabel() for x in result.plot()[:3]] == ["Harrell's C", "O/E at 1000", "Slope at 1000"]
    assert result.plot(metrics="auc", time=500)[0].get_xlabel() == "AUC at 500"


def test_the_first_of_the_events_by_group(fit, colon):
    data, options = colon.assign(rfs=colon["recur"] | colon["death"]), {"outcome": "Surv(rtime, rfs)", "times": 1000}
    expected = fit.evaluate(data.query("centre == 'east'"), **options).tidy()
    found = fit.evaluate(data, by="centre", **options).tidy().query("group == 'east'")
    assert_allclose(found["estimate"][:4], expected["estimate"], atol=0.02)


def test_a_centre_that_is_one_cluster_has_limits(colon):
    clustered = ptmess.fit(f"{FORMULA} + cluster(centre)", colon, method="cox")
    assert clustered.evaluate(colon, times=1000, by="centre").tidy()["conf_low"].notna().all()


@pytest.mark.parametrize(
    ("by", "message"),
    [("centre", "keeps only"), ("death", "part of an outcome"), (["age"], "one column"), ("age + nodes / 99", "Cut")],
)
def test_bad_groups(fit, by, message):
    with pytest.raises(PtmessError, match=message):
        fit.evaluate(by=by)


def test_a_fold_equals_a_fit_to_the_other_centres(colon):
    methods = {"full": "cox", "small": {"method": "cox", "formula": "~ sex + obstruct"}}
    result = ptmess.compare(FORMULA, colon, methods=methods, folds="centre", times=1000, censoring="marginal")
    assert result.folds()["fold"].unique().tolist() == ["east", "north", "south", "west"]
    table, is_east = result.by_fold().tidy(), colon["centre"] == "east"
    for name, formula in {"full": FORMULA, "small": FORMULA.split("~")[0] + "~ sex + obstruct"}.items():
        alone = ptmess.fit(formula, colon[~is_east], method="cox")
        expected = alone.evaluate(colon[is_east], times=1000, censoring="marginal").tidy().set_index(KEYS)
        found = table.query(f"method == '{name}' and group == 'east'").set_index(KEYS).loc[expected.index]
        assert_allclose(found[COLUMNS], expected[COLUMNS], rtol=1e-6)
    for table, names in ((result.calibration_curve(), []), (result.net_benefit(), ["Treat all", "Treat none"])):
        assert [x.get_text() for x in table.plot()[0].figure.legends[0].get_texts()] == [*methods, *names]


def test_a_formula_without_the_markers():
    data = ptmess.longitudinal(ptmess.datasets.load_pbcseq(), id="id", time="day")
    left, options = "Surv(futime, status == 2)", {"landmark": 365, "horizon": 1500, "folds": np.arange(312) % 3}
    methods = {"markers": "cox", "age": {"method": "cox", "formula": "~ age"}}
    both = ptmess.compare(f"{left} ~ age + log(bili)", data, methods=methods, **options)
    alone = ptmess.compare(f"{left} ~ age", data, methods="cox", **options)
    assert_allclose(both.folds().query("method == 'age'")["estimate"], alone.folds()["estimate"])
    with pytest.raises(PtmessError, match="first formula"):
        ptmess.compare(f"{left} ~ age", data, methods={"a": {"method": "cox", "formula": "~ bili"}}, **options)


@pytest.mark.parametrize(("method", "message"), [({"formula": FORMULA}, "only covariates"), ({"trees": 5}, "key")])
def test_bad_methods(colon, method, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.compare(FORMULA, colon, methods={"a": method})
