"""Text and numbers that stand for something else: gaps, labels and censoring flags."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError

DEATH = "Surv(dtime, death) ~ "


@pytest.mark.parametrize("function", [ptmess.coxph, ptmess.survfit, ptmess.fit])
@pytest.mark.parametrize("right", ["x", "I(x == 'Yes')", "strata(x) + sex"])
def test_the_text_na_among_levels(colon, function, right):
    data = colon.assign(x=np.array(["No", "Yes", "NA"])[colon.index % 3])
    with pytest.raises(PtmessError, match="'NA' among its levels"):
        function(DEATH + right, data)


def test_a_declared_level_na_stays(colon):
    data = colon.assign(x=np.array(["EU", "AS", "NA"])[colon.index % 3])
    assert len(ptmess.coxph(DEATH + "factor(x)", data).tidy()) == 2
    assert len(ptmess.coxph(DEATH + "x", data.astype({"x": "category"})).tidy()) == 2


def test_leading_zeros_mark_labels(colon):
    data = colon.assign(site=np.array(["001", "017", "102"])[colon.index % 3])
    plain, declared = (ptmess.coxph(DEATH + x, data).tidy()["estimate"] for x in ("site", "factor(site)"))
    assert len(plain) == 2
    assert_allclose(plain, declared)
    fit = ptmess.fit(DEATH + "site + age", data, method="cox")
    assert_allclose(fit.predict(data[2:3]), fit.predict(data)[2:3])


def test_as_character_makes_a_factor(colon):
    text, factor = (ptmess.coxph(f"{DEATH}{f}(extent)", colon).tidy()["estimate"] for f in ("as.character", "factor"))
    assert_allclose(text, factor)


@pytest.mark.parametrize("time", ["dtime", "dtime / 365.25"])
@pytest.mark.parametrize("code", [1_000_000, 100_000, 8888, 9998, 2**15 - 1, 2**31 - 1])
def test_a_code_as_the_time_of_the_censored(colon, code, time):
    with pytest.raises(PtmessError, match="reads like a code"):
        ptmess.survfit(f"Surv({time}, death) ~ 1", colon.assign(dtime=colon["dtime"].where(colon["death"] == 1, code)))


@pytest.mark.parametrize("codes", [(99, 99), (888, 999), (9998, 9999)])
def test_codes_among_years(colon, codes):
    years = (colon["dtime"] / 365.25).where(colon["death"] == 1, np.resize(codes, len(colon)))
    with pytest.raises(PtmessError, match=f"{codes[1]} in rows .* reads like a code"):
        ptmess.survfit(DEATH + "1", colon.assign(dtime=years))


@pytest.mark.parametrize("end", [3000, 7305])
def test_a_common_end_of_study(colon, end):
    curve = ptmess.survfit(DEATH + "1", colon.assign(dtime=colon["dtime"].where(colon["death"] == 1, end))).tidy()
    assert_allclose(curve["estimate"].iloc[-1], 1 - colon["death"].mean())


def test_censoring_flags(colon):
    data = colon.assign(AVAL=colon["dtime"], CNSR=1 - colon["death"])
    fit = ptmess.fit("Surv_CNSR() ~ age", data, method="cox")
    for flag in (-1, 0.5):
        odd = data.assign(CNSR=data["CNSR"] * flag)
        with pytest.raises(PtmessError, match="no whole number from 0"):
            ptmess.survfit("Surv_CNSR() ~ 1", odd)
        with pytest.raises(PtmessError, match="no whole number from 0"):
            fit.evaluate(odd, times=900)
    with pytest.raises(PtmessError, match=r"write Surv_CNSR\(AVAL, CNSR\)"):
        ptmess.survfit("Surv_CNSR(CNSR, AVAL) ~ 1", data)


def test_a_missing_time_in_the_estimator(colon):
    X, y = colon[["age", "nodes"]], colon[["dtime", "death"]].assign(dtime=colon["dtime"].mask(colon.index == 3))
    model = ptmess.PTMESS("cox").fit(X, y)
    assert np.isfinite(model.predict_survival_function(X[:2], return_array=True)).all()
    expected = model.fit_.predict(X[:1], type="survival", times=900).iloc[0, 0]
    assert_allclose(model.predict_survival_function(X[:1])[0](900), expected)
