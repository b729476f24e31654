import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import ptmess
import r_bridge
from ptmess import PtmessError

ADAM = {"id": "USUBJID", "event": "PARAMCD", "time": "AVAL", "status": "CNSR"}


@pytest.fixture
def adtte():
    """As pandas reads it from SAS: bytes, padded unevenly. The last subject has no row for PFS."""
    return pd.DataFrame(
        {
            "USUBJID": [b"01 ", b"01", b"1", b"1  ", b"03"],
            "TRTP": [b"Drug   ", b"Drug", b"Placebo", b"Placebo", b"   "],
            "AGE": [60, 60, np.nan, np.nan, 70],
            "PARAMCD": [b"PFS", b"OS ", b"OS ", b"PFS", b"OS"],
            "AVAL": [4.0, 9, 7, 6, 3],
            "CNSR": [0.0, 0, 1, 2, 3],
        },
        index=[5, 5, 2, 1, 0],
    )


def test_sas_text_a_missing_parameter_and_reasons_for_censoring(adtte):
    before = adtte.copy()
    expected = {
        "USUBJID": ["01", "1", "03"],
        "TRTP": ["Drug", "Placebo", None],
        "AGE": [60, np.nan, 70],
        "AVAL_OS": [9.0, 7, 3],
        "CNSR_OS": [0.0, 1, 3],
        "AVAL_PFS": [4, 6, np.nan],
        "CNSR_PFS": [0, 2, np.nan],
    }
    assert_frame_equal(ptmess.pivot_events(adtte, **ADAM), pd.DataFrame(expected))
    assert_frame_equal(adtte, before)


def test_columns_that_vary_are_named(adtte):
    data = adtte.assign(PARAM=adtte["PARAMCD"], EVNTDESC=["PD", "", "", "", ""], STARTDT=[1, 2, 1, 1, 1])
    with pytest.warns(UserWarning, match="subject: PARAM, EVNTDESC, STARTDT. .* start on different days"):
        assert_frame_equal(ptmess.pivot_events(data, **ADAM), ptmess.pivot_events(adtte, **ADAM))


def test_a_padded_factor_keeps_its_order(adtte):
    data = adtte.assign(TRTP=pd.Categorical(["b ", "b", "a", "a", "a"], ["b", "b ", "a"]))
    assert list(ptmess.pivot_events(data, **ADAM)["TRTP"].cat.categories) == ["b", "a"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"PARAMCD": ["PFS", "OS", "OS", "OS ", "OS"]}, "rows 2, 1. Those of USUBJID '1' and PARAMCD 'OS' differ in"),
        ({"PARAMCD": ["PFS", "OS", "OS", " ", "OS"]}, "'PARAMCD' is missing in row 1"),
        ({"USUBJID": [1, 1, 2, 2, None]}, "'USUBJID' is missing in row 0"),
        ({"AVAL_OS": 1}, "already have a column 'AVAL_OS'"),
        ({"TRTP": b"\xe9"}, "encoding='latin-1'"),
    ],
)
def test_refusals(adtte, change, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.pivot_events(adtte.assign(**change), **ADAM)


def test_the_long_colon_of_r(r, colon):
    wide = ptmess.pivot_events(r_bridge.load_dataset("colon"), id="id", event="etype", time="time", status="status")
    wide = wide.rename(columns={"time_1": "rtime", "status_1": "recur", "time_2": "dtime", "status_2": "death"})
    assert_frame_equal(wide[colon.columns], colon, check_dtype=False)
