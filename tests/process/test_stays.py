from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from ptmess._data.study import read_study
from ptmess._process.competing import with_rivals
from ptmess._process.process import Process
from ptmess._process.stays import make_stays

BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ 1"
ILLNESS_DEATH = Process.from_terminal(["d1", "d2"], {"d2": ["d1"]})


def test_the_states_of_each_structure():
    def names(terminal):
        space = Process.from_terminal("abc", terminal)
        return [space.name(state) for state in space.states]

    assert names({"c": "ab"}) == ["event-free", "a", "b", "c", "a + b", "a + c", "b + c", "a + b + c"]
    assert names({"a": "bc", "b": "ac", "c": "ab"}) == ["event-free", "a", "b", "c"]
    assert names({"b": "ac", "c": "ab"}) == ["event-free", "a", "b", "c", "a + b", "a + c"]
    assert ILLNESS_DEATH.exits(2) == [] and ILLNESS_DEATH.exits(1) == [(1, 1, 3, False)]


def test_stays_by_hand():
    # Both on one day; death alone; relapse, then censored; relapse, then death; censored.
    data = pd.DataFrame({"t1": [2, 3, 4, 1, 5], "d1": [1, 0, 1, 1, 0], "t2": [2, 3, 6, 7, 5], "d2": [1, 1, 0, 1, 0]})
    x = make_stays(read_study(BOTH, data).cohort, ILLNESS_DEATH).in_known_state()
    stays = sorted(zip(x.subject, np.maximum(x.start, 0), x.stop, x.state, x.target, strict=True))
    assert stays == [
        (0, 0, 2, 0, 3),
        (1, 0, 3, 0, 2),
        (2, 0, 4, 0, 1),
        (2, 4, 6, 1, 1),
        (3, 0, 1, 0, 1),
        (3, 1, 7, 1, 3),
        (4, 0, 5, 0, 0),
    ]
    relapsed = x.take(x.state == 1)
    assert relapsed.outcomes(relapsed.target == 3).risk_sets.n_risk_at(np.array([2.0, 5, 7])).tolist() == [1, 2, 1]


def test_an_incidence_curve_is_the_first_transition_in_its_stratum(cohort):
    whole = replace(read_study(BOTH, cohort, "age").cohort, stratum=cohort["smoker"].to_numpy())
    smokers = with_rivals("d1", whole.take(whole.stratum == 1).events, ILLNESS_DEATH).risk_sets
    stays = make_stays(whole, ILLNESS_DEATH).in_known_state()
    first = stays.take((stays.state == 0) & (whole.stratum[stays.row] == 1))
    assert_allclose(first.outcomes(first.target).risk_sets.incidence(), smokers.incidence())
