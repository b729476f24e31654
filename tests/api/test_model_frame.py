import datetime

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

import ptmess


def test_rows_stay_in_place_and_those_left_out_are_missing():
    data = pd.DataFrame(
        {"t": [2, 4, 6, 8], "d": [2, 1, 2, 1], "arm": list("baab"), "w": [1, 3, 0, 2], "id": [7, 7, 8, 9]},
        index=list("wwyz"),
    )
    frame = ptmess.model_frame("Surv(t, d) ~ arm + cluster(id)", data, weights="w")
    assert_array_equal(frame.outcomes["d"], [[2, 1], [4, 0], [np.nan, np.nan], [8, 0]])
    assert_array_equal(frame.design, [[0.5, 0], [1.5, 0], [np.nan, np.nan], [1, 1]])
    assert frame.covariates["arm"].cat.codes.tolist() == [1, 0, -1, 1]
    assert frame.covariates.index.equals(data.index)
    assert frame.null_formula == "Surv(t, d) ~ cluster(id)"


def test_the_terminal_relation(cohort):
    assert ptmess.model_frame("Surv(t1, d1) + Surv(t2, d2) ~ .", cohort).terminal == {"d2": ["d1"]}


def test_as_pandas_gives_plain_types():
    data = pd.DataFrame({0: [1, -(2**31)], "day": [datetime.date(9999, 12, 31), None]}, index=[5, 5])
    plain = ptmess.as_pandas(data)
    assert plain.isna().to_numpy().tolist() == [[False, False], [True, True]]
    assert list(plain) == ["0", "day"] and plain["day"].dtype.kind == "M"
