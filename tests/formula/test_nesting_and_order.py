"""a/b, ordered() and as.integer() give the terms and numbers of R's coxph, also on new rows and after saving."""

import pytest
from numpy.testing import assert_allclose

import ptmess
from tests.conftest import need_r_package

OUTCOME = "Surv(dtime, death) ~ "


@pytest.mark.parametrize(
    "right",
    [
        "rx/age",
        "(rx + sex)/age",
        "rx/factor(sex)/age",
        "sex/(age + nodes)",
        "ordered(extent) + age",
        "ordered(differ, levels = c(3, 1, 2)) * sex",
        "ordered(extent)/age",
        "ordered(round(age/15))",
        "as.integer(age/10 - 6) + as.integer(rx) + as.integer(nodes > 4)",
    ],
)
def test_terms_and_coefficients_are_rs(colon, tmp_path, right):
    need_r_package("survival")
    from rpy2.robjects import r

    colon.to_csv(path := tmp_path / "colon.csv")
    fit = r(f"function(path) survival::coxph(survival::{OUTCOME}{right}, read.csv(path, stringsAsFactors = TRUE))")
    expected = r("coef")(fit(str(path)))
    data = colon.assign(rx=colon["rx"].astype(str).astype("category"))
    table = ptmess.coxph(OUTCOME + right, data).tidy()
    assert table["term"].tolist() == list(expected.names)
    assert_allclose(table["estimate"], list(expected), rtol=1e-5, atol=1e-7)


def test_new_rows_and_saved_models_keep_the_contrasts(colon, tmp_path):
    ordered, plain = (ptmess.coxph(f"{OUTCOME}{x}(extent) + age", colon) for x in ("ordered", "factor"))
    options = {"type": "survival", "times": 1000}
    assert_allclose(ordered.predict(colon[:2], **options), plain.predict(colon[:2], **options), rtol=1e-6)
    fit = ptmess.fit(OUTCOME + "ordered(extent)/age + as.integer(rx)", colon, method="cox")
    fit.save(tmp_path / "model.ptmess")
    assert_allclose(ptmess.load(tmp_path / "model.ptmess").predict(colon[:2]), fit.predict(colon)[:2])
