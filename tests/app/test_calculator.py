"""The calculator's answers for each kind of model and column, without a browser."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ptmess
from ptmess._app.calculator import Calculator, Patient
from ptmess._app.fields import read_number
from ptmess._app.results import about_panel, course_panel, drivers_panel, risks_panel
from tests.benchmarks import counts
from tests.visit_cohorts import WITH_ENTRY, simulate

SAVED = Path(__file__).parents[1] / "saved"
OUTCOMES = "Surv(t1, d1) + Surv(t2, d2)"


def calculator_of(fit):
    return Calculator(fit._predictor, None, None, "years", None)


def page_text(calculator, patient, horizon):
    panels = risks_panel(calculator, patient, horizon), drivers_panel(calculator, patient, horizon)
    assert course_panel(calculator, patient) is not None
    return "".join(map(str, panels))


@pytest.mark.parametrize("method", ["hybrid", "cox"])
def test_every_kind_of_column_is_entered_as_it_was_fitted(cohort, method, tmp_path):
    data = cohort.assign(
        smoker=cohort.smoker == 1,
        seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(cohort.age.round() * 9, unit="D"),
        wait=pd.to_timedelta(cohort.nodes, unit="D"),
        grade=pd.Categorical(np.where(cohort.t1 * 1000 % 2 < 1, "low", "high"), ["low", "high"], ordered=True),
        stage=pd.Categorical(np.arange(len(cohort)) % 3),
        code=np.arange(len(cohort)) % 4,
    )
    right = "log(age) + I(arm == 'b') + smoker + seen + wait + grade + stage + factor(code)"
    ptmess.fit(f"{OUTCOMES} ~ {right}", data, method=method).save(tmp_path / "model")
    fit, row = ptmess.load(tmp_path / "model"), data.iloc[5]
    calculator, values = calculator_of(fit), {}
    for field in calculator.baseline:
        value = row[field.name]
        if field.typical.choices:
            shown = ("yes" if value else "no") if field.name == "smoker" else str(value)
            value = str(list(map(field.show, field.typical.choices)).index(shown))
        values[field.name] = field.read(
            str(value.date() if isinstance(value, datetime.datetime) else getattr(value, "days", value))
        )
    expected = fit.predict(data[5:6], type="incidence", times=3).iloc[0]
    np.testing.assert_allclose(calculator.risks(Patient(values, 0), 3)["estimate"], expected)
    assert "Taken as unknown" in page_text(calculator, Patient({}, 0), 3)


def test_a_driver_is_the_change_from_the_typical_value(cohort):
    fit = ptmess.fit(f"{OUTCOMES} ~ age + arm", cohort)
    (driver,) = calculator_of(fit).drivers(Patient({"age": 75.0}, 0), 3)
    both = pd.DataFrame({"age": [75, cohort.age.quantile(interpolation="lower")], "arm": None})
    risks = fit.predict(both, type="incidence", times=3).to_numpy()
    np.testing.assert_allclose(driver.change, risks[0] - risks[1])


def test_limits_are_shown_if_the_model_has_them(cohort):
    fit = ptmess.fit(f"{OUTCOMES} ~ age", cohort, method="cox").with_intervals(progress=False)
    assert "The 95% limits are" in page_text(calculator_of(fit), Patient({"age": 70.0}, 0), 3)


def test_dated_events_give_the_models_count():
    subjects, events = counts.simulate(400, 0)
    fit = ptmess.fit(
        "Recur(admission) + Surv(end, dead) ~ x", ptmess.longitudinal(subjects, events=events, **counts.KEYS)
    )
    calculator, patient = calculator_of(fit), Patient({"x": 1.0}, 2, events=[(0.5, "admission"), (1.5, "admission")])
    own = pd.DataFrame({"id": 0, "day": [0.5, 1.5], "what": "admission"})
    new = ptmess.longitudinal(pd.DataFrame({"id": [0], "x": 1.0, "end": 2}), events=own, **counts.KEYS)
    count = fit.predict(new, type="count", landmark=2, horizon=3, history={}).iloc[0, 0]
    text = page_text(calculator, patient, 3)
    assert f"have it {count:.1f} times" in text
    assert "admission: 2 so far" in text
    assert "at least once" in page_text(calculator, Patient({}, 0), 3)


def test_a_model_with_delayed_entry_starts_where_it_can():
    calculator = calculator_of(ptmess.fit(f"{WITH_ENTRY} ~ x1", simulate(400, 0, entry=True)[0]))
    assert "Of 100 patients" in page_text(calculator, Patient({"x1": 1.0}, calculator.start), calculator.horizon)


@pytest.mark.parametrize("path", sorted(SAVED.glob("format-[23]/*.ptmess")), ids=lambda x: x.stem)
def test_released_files_get_a_calculator(path):
    calculator = calculator_of(ptmess.load(path))
    assert "Of 100 patients" in page_text(calculator, Patient({}, calculator.start), calculator.horizon)


def test_a_file_that_does_not_know_its_columns_is_refused():
    with pytest.raises(ptmess.PtmessError, match="Fit the model again"):
        ptmess.load(SAVED / "format-1" / "dates.ptmess").app()


def test_an_unknown_label_and_a_missing_extra_are_errors(cohort, monkeypatch):
    fit = ptmess.fit(f"{OUTCOMES} ~ age", cohort)
    with pytest.raises(ptmess.PtmessError, match="labels names 'Age'"):
        fit.app(labels={"Age": "Age in years"})
    monkeypatch.setattr("ptmess._api.fitted.model.find_spec", lambda name: None)
    with pytest.raises(ptmess.PtmessError, match="extra app"):
        fit.app()


def test_a_number_is_read_only_where_its_meaning_is_plain():
    assert [read_number(x, "age") for x in ("1,5", "0,125", "-.5", "1e3", "")] == [1.5, 0.125, -0.5, 1000, None]
    for text in ("1,500", "1.500,5", "1-2", "<5", "5 mg", "nan", "inf", "1e999", "1_0"):
        with pytest.raises(ptmess.PtmessError, match="age: write a plain number"):
            read_number(text, "age")


def test_a_composite_has_happened_with_its_part(colon):
    data = colon.assign(either=np.maximum(colon.recur, colon.death))
    fit = ptmess.fit("Surv(rtime, recur) + Surv(rtime, either) + Surv(dtime, death) ~ age", data, method="cox")
    text = page_text(calculator_of(fit), Patient({}, 300, {"recur": 100}), 1000)
    assert text.count("has happened") == 2
    assert text.count("either") == 1


def test_a_refusal_has_no_row_and_no_advice_on_the_formula(cohort):
    calculator = calculator_of(ptmess.fit(f"{OUTCOMES} ~ log(age)", cohort, method="cox"))
    with pytest.raises(ptmess.PtmessError, match=r"^log\(age\) is infinite. Check the entries.$"):
        calculator.risks(Patient({"age": 0.0}, 0), 3)


def test_a_recalibrated_model_says_whose_risks_it_gives(colon):
    fit = ptmess.fit("Surv(dtime, death) ~ age", colon[:600], method="cox").recalibrate(colon[600:])
    assert "600 patients. Its risks were recalibrated to a cohort of 329." in str(about_panel(calculator_of(fit)))


def test_a_large_number_is_shown_in_full(cohort):
    (field,) = calculator_of(ptmess.fit(f"{OUTCOMES} ~ age", cohort, method="cox")).baseline
    assert field.show(254300.0) == "254300"
