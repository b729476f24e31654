import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

import ptmess
from ptmess import PtmessError

BOTH = "Surv(rtime, recur) + Surv(dtime, death) ~ "
NUMBERS = ["estimate", "std_error"]


def numbers(formula, data, **options):
    return ptmess.coxph(formula, data, **options).tidy()[NUMBERS].to_numpy()


def simulate(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    time, end = rng.exponential(np.exp(-0.5 * x)), rng.exponential(2, n)
    return pd.DataFrame({"t": np.minimum(time, end), "d": time < end, "x": x, "z": rng.normal(size=n)})


def test_by_hand():
    # The likelihood is r / (2r + 1) * 1 / (r + 1), which is largest where 2r^2 = 1.
    data = pd.DataFrame({"t": [1, 2, 3], "d": [1, 1, 0], "x": [1, 0, 1]})
    r = 0.5**0.5
    information = 2 * r / (2 * r + 1) ** 2 + r / (r + 1) ** 2
    assert_allclose(numbers("Surv(t, d) ~ x", data), [[np.log(r), information**-0.5]])


@pytest.mark.parametrize("type", ["cause-specific", "fine-gray", "transition"])
def test_row_order_and_units_do_not_matter(colon, type):
    other = colon.sample(frac=1, random_state=0)
    other = other.assign(rtime=other["rtime"] / 365.25, dtime=other["dtime"] / 365.25, age=other["age"] * 1e6 + 1e12)
    one, two = (ptmess.coxph(BOTH + "rx + age + strata(sex)", x, type=type) for x in (colon, other))
    assert_allclose(one.tidy()["statistic"], two.tidy()["statistic"], atol=1e-6)
    assert str(pickle.loads(pickle.dumps(one))) == str(one)


def test_a_transition_is_a_model_with_delayed_entry(colon):
    after = colon.query("recur == 1 and dtime > rtime")
    table = ptmess.coxph(BOTH + "rx + nodes", colon, type="transition").tidy()
    ours = table.query("event == 'recur -> recur + death'")[NUMBERS]
    assert_allclose(ours, numbers("Surv(rtime, dtime, death) ~ rx + nodes", after))


def test_large_data_recover_the_truth_from_a_pilot(monkeypatch):
    data = simulate(20_000)
    with_pilot = numbers("Surv(t, d) ~ x + z", data)
    assert_allclose(with_pilot[:, 0], [0.5, 0], atol=0.03)
    monkeypatch.setattr("ptmess._inference.cox.regression._PILOT_CASES", np.inf)
    assert_allclose(with_pilot, numbers("Surv(t, d) ~ x + z", data), atol=1e-8)


@pytest.mark.parametrize("n", [60, 20_000])
@pytest.mark.parametrize("strata", ["", "+ strata(z > 0)"])
def test_an_infinite_coefficient_is_named_and_the_rest_stand(n, strata):
    data = simulate(n)
    data["spared"] = ~data["d"] & (np.arange(n) % 3 == 0)
    models = ptmess.coxph(f"Surv(t, d) ~ x + spared {strata}", data)
    assert "'sparedTRUE': infinite" in str(models) and "Not estimable" in str(models.journal())
    assert models.tidy().iloc[1, 2:].isna().all()
    assert_allclose(models.tidy()[NUMBERS][:1], numbers(f"Surv(t, d) ~ x {strata}", data[~data["spared"]]), atol=1e-6)
    assert np.isnan(models.anova().tidy()["p_value"][1]) and models.anova(test="lr").tidy()["p_value"][1] < 0.05


@pytest.mark.parametrize("n", [12, 200, 5000])
@pytest.mark.parametrize("strata", ["", "+ strata(z > 0)"])
def test_a_covariate_that_orders_all_events_leaves_no_estimate(n, strata):
    data = simulate(n)
    models = ptmess.coxph(f"Surv(t, d) ~ x + leak {strata}", data.assign(leak=-data["t"]))
    assert models.tidy()["estimate"].isna().all() and "'leak': infinite" in str(models)


def test_aliased_and_empty_levels(colon):
    data = colon.assign(one=1, nodes=colon["nodes"].mask(colon["rx"] == "Obs"))
    models = ptmess.coxph("Surv(rtime, recur) ~ rx + nodes + one + sex + strata(sex)", data)
    assert "'rxObs', 'one', 'sex': aliased" in str(models)
    assert models.tidy().dropna()["term"].tolist() == ["rxLev+5FU", "nodes"]
    assert models.journal().tidy().query("Level == 'Lev'").iloc[0, 2] == "Reference"
    assert models.glance().tidy()["n_dropped"][0] == data["nodes"].isna().sum()
    assert np.isnan(numbers("Surv(rtime, recur) ~ one", data)).all()


@pytest.mark.parametrize("type", ["cause-specific", "fine-gray"])
def test_copies_in_a_cluster_are_weights(colon, type):
    data = colon.assign(w=1 + np.arange(len(colon)) % 3, unit=np.arange(len(colon)))
    options = {"type": type, "ties": "breslow"}
    copies = numbers(BOTH + "rx + age + cluster(unit)", data.loc[data.index.repeat(data["w"])], **options)
    assert_allclose(copies, numbers(BOTH + "rx + age", data, weights="w", **options), rtol=1e-6)


def test_the_robust_test_of_proportional_hazards_ignores_copies():
    data = simulate(2000).rename_axis("unit").reset_index()
    plain = ptmess.coxph("Surv(t, d) ~ x + z", data).zph().tidy()
    copies = ptmess.coxph("Surv(t, d) ~ x + z + cluster(unit)", pd.concat([data] * 4), ties="breslow").zph().tidy()
    assert_allclose(copies["naive_statistic"], 4 * plain["statistic"], rtol=1e-6)
    assert_allclose(copies["statistic"], plain["statistic"], rtol=0.15)
    assert_allclose(copies["p_value"], chi2.sf(copies["statistic"], copies["df"]))


def test_journal_and_plots(colon):
    import matplotlib.pyplot as plt

    models = ptmess.coxph(BOTH + "rx", colon)
    assert models.journal().tidy()["recur: HR (95% CI)"].tolist()[::2] == ["Reference", "0.60 (0.47 to 0.76)"]
    assert [x.get_text() for x in models.plot()[0].get_yticklabels()] == ["rx: Obs", "rx: Lev", "rx: Lev+5FU"]
    assert len(models.zph().plot()) == 4
    plt.close("all")


def test_refusals(colon):
    for formula, options, message in [
        (BOTH + "strata(sex)", {}, "no covariate"),
        ("Surv(rtime, recur) ~ rx", {"type": "fine-gray"}, "needs a competing event"),
        (BOTH + "rx", {"ties": "exact"}, "ties must be one of"),
        (BOTH + "rx + ifelse(death == 1, NA, age)", {}, "part of an outcome"),
        (BOTH + "rx + gappy", {}, "gappy is missing most often"),
    ]:
        with pytest.raises(PtmessError, match=message):
            ptmess.coxph(formula, colon.assign(gappy=colon["age"].mask(colon["death"] == 1)), **options)
    with pytest.raises(PtmessError, match="no chi-square"):
        ptmess.coxph(BOTH + "rx", colon, weights="age").anova(test="lr")


@pytest.mark.parametrize("test", ["wald", "lr"])
@pytest.mark.parametrize(
    ("right", "tested"),
    [
        ("rx * sex + age", ["age", "rx:sex"]),
        ("rx * sex * age", ["rx:sex:age"]),
        ("rx + rx:age", ["rx:age"]),
        ("age * strata(sex)", ["age:strata(sex)"]),
    ],
)
def test_no_term_within_an_interaction_is_tested(colon, right, tested, test):
    table = ptmess.coxph(f"Surv(dtime, death) ~ {right}", colon).anova(test=test)
    assert table.tidy()["term"].tolist() == [*tested, "GLOBAL"] and "Not tested" in str(table)


@pytest.mark.parametrize("right", ["age + rx", "age + strata(sex)"])
def test_fine_gray_has_one_convention_for_ties(colon, right):
    time = np.ceil(colon["rtime"] / 365)
    data = colon.assign(t=time, c=np.where(colon.index % 3, colon["recur"] + colon.index % 2 * colon["recur"], 0))
    plain = numbers(f"Surv(t, factor(c)) ~ {right}", data, type="fine-gray")
    for entry in ("0 * t", "age / 100"):
        assert_allclose(numbers(f"Surv({entry}, t, factor(c)) ~ {right}", data, type="fine-gray"), plain)
    # One late entrant of no weight to speak of changes nothing.
    late = pd.concat([data.assign(entry=0, w=1.0), data[:1].assign(entry=1.5, t=3, w=1e-9)], ignore_index=True)
    delayed = numbers(f"Surv(entry, t, factor(c)) ~ {right}", late, type="fine-gray", weights="w")
    assert_allclose(delayed[:, 0], plain[:, 0], rtol=1e-6)


@pytest.mark.parametrize("source", ["stata", "polars"])
def test_every_table_names_the_reference_of_an_ordered_factor(colon, source, tmp_path):
    arms = ["Obs", "Lev+5FU"]
    data = colon.loc[colon["rx"].isin(arms), ["dtime", "death", "age", "rx"]]
    if source == "stata":
        data.assign(rx=data["rx"].cat.set_categories(arms)).to_stata(tmp_path / "trial.dta", write_index=False)
        data = pd.read_stata(tmp_path / "trial.dta")
    else:
        polars = pytest.importorskip("polars")
        data = polars.DataFrame(data.to_dict("list"), schema_overrides={"rx": polars.Enum(arms)})
    models = ptmess.coxph("Surv(dtime, death) ~ rx", data)
    assert models.tidy().round(2)[["term", "reference", "hazard_ratio"]].values.tolist() == [["rxLev+5FU", "Obs", 0.69]]
    assert "rx: Obs" in [x.get_text() for x in models.plot().get_yticklabels()]
    slopes, curves = (
        ptmess.coxph("Surv(dtime, death) ~ age + age:rx", data),
        ptmess.survfit("Surv(dtime, death) ~ rx", data),
    )
    assert slopes.tidy()["reference"].tolist() == ["", "Obs"]
    for result in (models, slopes, curves.contrast(at=1826), curves.contrast(rmst=1826), curves.logrank(pairwise=True)):
        assert "Obs" in str(result) and "Obs" in str(result.journal())
