"""Reading events that are seen only at visits."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ptmess
from ptmess import PtmessError
from ptmess._data.outcomes.recorded import recorded_part
from ptmess._data.study import read_study
from ptmess._data.table.frame import Frame
from ptmess._process.terminal import find_process
from tests.visit_cohorts import ILL, ILLNESS_DEATH, WITH_ENTRY, simulate

NAN, INF = np.nan, np.inf
PLAIN = "Surv(left, right, type = 'interval2')"


def study_of(outcomes, data, right="1", **options):
    return read_study(f"{outcomes} ~ {right}", data, takes_intervals=True, **options)


def ends(outcomes, data, **options):
    """Rows of the first event's left end, time and status."""
    x = next(iter(study_of(outcomes, data, **options).cohort.follow_up.values()))
    return np.column_stack([x.left, x.time, x.status])


def settled(outcomes, data, terminal="auto"):
    study = study_of(outcomes, data)
    process = find_process(terminal, study.events, study.cohort)
    return study.under(process).cohort, process


def terminal_of(outcomes, data, terminal="auto"):
    return settled(outcomes, data, terminal)[1].terminal


@pytest.fixture
def data():
    return simulate(400, 1)[0]


def test_each_kind_of_end():
    table = pd.DataFrame(
        [(1, 2), (1, NAN), (1, INF), (NAN, 2), (0, 2), (-INF, 2), (2, 2), (0, NAN), (NAN, NAN), (-INF, INF)],
        columns=["left", "right"],
    )
    expected = [(1, 2, 1), *[(1, 1, 0)] * 2, *[(0, 2, 1)] * 3, (2, 2, 1), (0, 0, 0), *[(NAN, NAN, 0)] * 2]
    assert_array_equal(ends(ILL, table.assign(x=1)), expected)


@pytest.mark.parametrize("call", ["a, b, type = 'interval2'", "t, u, code, type = 'interval'", "t, d, type = 'left'"])
def test_ends_agree_with_r(r, call):
    columns = {
        "a": [1, 1, NAN, -INF, 2, NAN, 0, 3],
        "b": [2, INF, 3, 4, 2, NAN, 5, NAN],
        "t": [1, 2, 3, 4, 5, NAN, 7, 8],
        "u": [1, 1, 1, 6, 9, 9, 9, NAN],
        "code": [0, 1, 2, 3, 3, 0, NAN, 2],
        "d": [0, 1, 1, 0, NAN, 1, 0, 1],
    }
    vectors = ", ".join(f"{name} = c({str(x)[1:-1]})" for name, x in columns.items())
    vectors = vectors.replace("nan", "NA").replace("inf", "Inf")
    coded = np.reshape(list(r(f"as.vector(unclass(with(list({vectors}), survival::Surv({call}))))")), (-1, 8))
    coded[np.isnan(coded)] = NAN  # arithmetic on R's NA raises a warning
    first, second, code = coded if len(coded) == 3 else (coded[0], coded[0], 2 - coded[1])
    expected = np.column_stack([np.where(code == 2, 0, first), np.where(code == 3, second, first), code > 0])
    expected[np.isnan(first + code)] = NAN, NAN, 0
    assert_array_equal(ends(f"Surv({call})", pd.DataFrame(columns)), expected)


def test_all_are_event_free_at_entry():
    table = pd.DataFrame({"left": [NAN, 0, 60, 72, 60, 72], "right": [75, 75, 75, 75, NAN, 75]})
    table["age"] = [70, 70, 70, 70, 70, NAN]
    outcome = "Surv(left, right, type = 'interval2', entry = age)"
    assert_array_equal(ends(outcome, table), [*[(70, 75, 1)] * 3, (72, 75, 1), (70, 70, 0), (NAN, NAN, 0)])
    with pytest.raises(PtmessError, match="not after the entry age in row 1 "):
        ends(outcome, table.assign(right=[75, 70, 75, 75, NAN, 75]))


def test_other_types_give_the_same_ends():
    table = pd.DataFrame({"t": [1, 2, 3, 4, 5], "u": [1, NAN, 1, 6, 7], "code": [0, 1, 2, 3, NAN]})
    expected = [(1, 1, 0), (2, 2, 1), (0, 3, 1), (4, 6, 1), (NAN, NAN, 0)]
    assert_array_equal(ends("Surv(t, u, code, type = 'interval')", table), expected)
    assert_array_equal(ends("Surv(t, code, type = 'left')", table[:2]), [(0, 1, 1), (2, 2, 1)])
    with pytest.raises(PtmessError, match="another code in rows 2, 3"):
        ends("Surv(t, code, type = 'left')", table)
    with pytest.raises(PtmessError, match="one is lacking in row 3"):
        ends("Surv(t, u, code, type = 'interval')", table.assign(u=NAN))


def test_one_visit_per_subject():
    table = pd.DataFrame({"age": [3, 4, 5], "positive": [1, 0, 1]})
    outcome = "Surv(ifelse(positive == 1, 0, age), ifelse(positive == 1, age, NA), type = 'interval2')"
    assert_array_equal(ends(outcome, table), [(0, 3, 1), (4, 4, 0), (0, 5, 1)])


@pytest.mark.parametrize(
    ("outcomes", "names"),
    [
        (PLAIN, ["event"]),
        ("Surv(a_left, a_right, type = 'interval2') + Surv(l_b, r_b, type = 'interval2')", ["a", "b"]),
        ("Surv(days_l, days_r, type = 'interval2')", ["event"]),
        (f"{PLAIN} + Surv(days_l, days_r, type = 'interval2')", ["right", "days_r"]),
        (f"{PLAIN} + Surv(time, event)", ["right", "event"]),
    ],
)
def test_default_names(data, outcomes, names):
    copies = dict.fromkeys(["a_left", "l_b", "days_l"], data.left)
    copies |= dict.fromkeys(["a_right", "r_b", "days_r"], data.right)
    assert list(study_of(outcomes, data.assign(**copies, event=data.death)).events) == names


@pytest.mark.parametrize("mark", ["", "NA", "Inf", "inf", " Inf", "Infinity", "∞", ".", " .", " ", "NULL"])
@pytest.mark.parametrize("dtype", [None, str])
def test_open_ends_as_files_have_them(data, mark, dtype):
    saved = pd.read_csv(io.StringIO(data.to_csv(index=False, na_rep=mark)), dtype=dtype)
    assert_allclose(ends(ILL, saved), ends(ILL, data))
    assert_allclose(ends("Surv(left / 1, right / 1, type = 'interval2')", saved), ends(ILL, data))


def with_dates(data):
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(np.arange(len(data)), "D")
    days = (data[["left", "right"]] * 365).round()
    return days, pd.DataFrame({x: start + pd.to_timedelta(days[x], "D") for x in days}).assign(start=start)


def test_dates(data):
    days, dates = with_dates(data)
    outcome = "Surv(left - start, right - start, type = 'interval2')"
    saved = pd.read_csv(io.StringIO(dates.to_csv(index=False, na_rep=".")))
    for table in (dates, saved):
        assert_array_equal(ends(outcome, table), ends(ILL, days))
    assert not ends(outcome, dates.assign(right=NAN))[:, 2].any()
    with pytest.raises(PtmessError, match=r"is a date\. Subtract"):
        ends(ILL, dates)
    with pytest.raises(PtmessError, match="placeholder date"):
        ends(outcome, saved.replace(".", "9999-12-31"))


@pytest.mark.parametrize(("code", "unit"), [(999, 1), (99, 6), (1000, 1), (9999, 365), (0, 1), (-1, 1), (-99, 1)])
def test_codes_for_not_seen(data, code, unit):
    with pytest.raises(PtmessError, match=r"(not seen|open end), make it missing"):
        ends(ILL, (data * unit).fillna({"right": code}))


def test_two_zeros_are_a_case_at_the_start_unless_no_end_is_open(data):
    prevalent, coded = data.copy(), data.copy()
    prevalent.loc[:99, ["left", "right"]] = 0
    assert_array_equal(ends(ILL, prevalent)[:100], [(0, 0, 1)] * 100)
    coded.loc[data.right.isna(), ["left", "right"]] = 0
    with pytest.raises(PtmessError, match="never open"):
        ends(ILL, coded)


def test_a_last_visit_that_all_share_is_no_code():
    table = pd.DataFrame({"left": [0, 33, 66, 99] * 5, "right": [33, 66, 99, NAN] * 5})
    assert ends(ILL, table)[:, 2].sum() == 15


def test_impossible_ends(data):
    with pytest.raises(PtmessError, match=r"beyond the right end right in row 7 \(50"):
        ends(ILL, data.assign(left=data.left.mask(data.index == 7, 50), right=data.right.mask(data.index == 7, 3)))
    with pytest.raises(PtmessError, match="last visit without the event comes first"):
        ends("Surv(right, left, type = 'interval2')", data[data.left > 0])
    for blank in (NAN, 0):
        with pytest.raises(PtmessError, match="only those with an event would count"):
            ends(ILL, data.assign(left=data.left.where(data.right.notna(), blank)))
    with pytest.raises(PtmessError, match="never seen"):
        study_of(ILL, data.assign(right=NAN), "x1").for_learning()


@pytest.mark.parametrize(
    ("outcome", "unseen"),
    [
        ("Surv(left, right)", NAN),
        ("Surv(left, right)", INF),
        ("Surv(left, right, seen)", NAN),
        ("Surv(left, right, seen)", INF),
        ("Surv(left, right, seen)", "left"),
        ("Surv(left, right, seen, type = 'interval')", NAN),
    ],
)
def test_ends_as_exact_times_get_advice_that_works(data, outcome, unseen):
    table = data.assign(seen=data.right.notna() * 1, right=data.right.fillna(data.get(unseen, unseen)))
    with pytest.raises(PtmessError, match="interval2") as error:
        study_of(outcome, table)
    message = str(error.value)
    advised = message[message.rindex("Surv(") : message.index("'interval2')") + len("'interval2')")]
    assert_array_equal(ends(advised, table), ends(ILL, data))


def test_new_data_may_have_seen_nothing(data):
    study = study_of(WITH_ENTRY, simulate(400, 1, entry=True)[0])
    process = find_process("auto", study.events, study.cohort)
    new = pd.DataFrame({"left": [2, 3], "right": None, "time": 4, "death": [0, 1], "entry": 1})
    formula, codings = recorded_part(study.formula.source, study.codings, process, Frame(new))
    ill = read_study(formula, new, None, codings, takes_intervals=True).cohort.follow_up["ill"]
    assert_array_equal([ill.left, ill.time, ill.status, ill.entry], [[2, 3], [2, 3], [0, 0], [1, 1]])
    deaths_only = Frame(new.drop(columns=["left", "right"]))
    assert recorded_part(study.formula.source, study.codings, process, deaths_only)[0] == "Surv(entry, time, death) ~ 1"


def test_all_events_share_entry_and_unit(data):
    with pytest.raises(PtmessError, match=r"differ in their entry.*entry = entry"):
        study_of(f"{ILL} + Surv(entry, time, death)", simulate(100, 1, entry=True)[0])
    for factor in (12, 1 / 12, 365.25):
        with pytest.raises(PtmessError, match="different units"):
            settled(ILLNESS_DEATH, data.assign(time=data.time * factor))


@pytest.mark.parametrize("n", [30, 100, 1000])
@pytest.mark.parametrize("design", [{}, {"entry": True}, {"gap": (4, 9)}, {"gap": (0.2, 0.3)}, {"gap": (2, 2)}])
def test_death_rules_out_illness_and_honest_columns_pass(n, design):
    outcomes = WITH_ENTRY if "entry" in design else ILLNESS_DEATH
    for seed in range(5):
        table = simulate(n, seed, **design)[0]
        assert terminal_of(outcomes, table) == {"death": ["ill"]}
        assert list(study_of(outcomes, table, ".").for_learning()[0].columns) == ["x1", "x2", "x3", "x4", "x5"]


def test_deaths_long_after_the_last_visit(data):
    assert terminal_of(ILLNESS_DEATH, data.assign(time=np.random.default_rng(0).uniform(20, 60, 400))) == {
        "death": ["ill"]
    }


def with_stroke(data):
    at = np.random.default_rng(0).exponential(15, len(data))
    return data.assign(stime=np.minimum(at, data.time), stroke=at < data.time)


def test_visits_go_on_after_a_stroke(data):
    table = with_stroke(data)
    assert terminal_of(f"{ILLNESS_DEATH} + Surv(stime, stroke)", table) == {"death": ["ill", "stroke"]}
    assert terminal_of(f"{ILL} + Surv(stime, stroke)", table) == {}


def with_slips(data, n_slips):
    rows = data.index[(data.death == 1) & data.right.isna()][:n_slips]
    return data.assign(left=data.left.mask(data.index.isin(rows), data.time + 0.5)), rows


def test_a_visit_after_death_names_its_row(data):
    table, rows = with_slips(data, 3)
    with pytest.raises(PtmessError, match=f"after 'death', which rules it out, in rows {rows[0]}, {rows[1]}"):
        ptmess.fit(f"{ILLNESS_DEATH} ~ x1", table)
    with pytest.raises(PtmessError, match="comes after 'death'"):
        ptmess.compare(f"{ILLNESS_DEATH} ~ x1", table, methods=["forest"])
    with pytest.raises(PtmessError, match="Does 'death' rule out 'ill'"):
        settled(ILLNESS_DEATH, with_slips(data, 18)[0])
    assert terminal_of(ILLNESS_DEATH, table, terminal=[]) == {}


@pytest.mark.parametrize("rounded", [["left", "right"], ["time"]])
@pytest.mark.parametrize("digits", [1, 2, 4])
def test_a_visit_on_the_day_of_death_survives_rounding(rounded, digits):
    table, onset = simulate(400, 2)
    at_autopsy = (table.death == 1) & table.right.isna()
    table.loc[at_autopsy & (onset < INF), "right"] = table.time
    table.loc[at_autopsy & (onset == INF), "left"] = table.time
    table = table[table.time > 0.1].round(dict.fromkeys(rounded, digits))
    cohort, process = settled(ILLNESS_DEATH, table)
    ill, died = cohort.follow_up["ill"], table.death == 1
    assert process.terminal == {"death": ["ill"]}
    assert (table.right.fillna(table.left) > table.time)[died].any()
    assert (ill.left <= ill.time).all()
    assert (ill.time <= table.time)[died].all()
    assert_allclose(ill.time, table.right.fillna(table.left), atol=10.0**-digits)


TWO = "Surv(a_l, a_r, type = 'interval2') + Surv(b_l, b_r, type = 'interval2')"


def two_events(*, compete):
    rng = np.random.default_rng(0)
    onset, last = rng.exponential(8, (2, 300)), rng.integers(3, 9, 300)
    if compete:
        last = np.minimum(last, np.ceil(onset.min(axis=0)))
        onset = np.where(onset == onset.min(axis=0), onset, INF)
    left, right = np.where(onset < last, np.floor(onset), last), np.where(onset < last, np.ceil(onset), NAN)
    return pd.DataFrame({"a_l": left[0], "a_r": right[0], "b_l": left[1], "b_r": right[1]})


def test_two_events_at_visits():
    assert terminal_of(TWO, two_events(compete=False)) == {}
    assert terminal_of(TWO, two_events(compete=True)) == {"a": ["b"], "b": ["a"]}
    with pytest.raises(PtmessError, match="'b' happens too in rows"):
        settled(TWO, two_events(compete=False), ["a", "b"])
    with pytest.raises(PtmessError, match="'b' follows it in rows"):
        settled(TWO, two_events(compete=False), ["a"])


def test_two_events_at_visits_beside_exact_ones(data):
    later = with_stroke(data).assign(b_l=np.floor(data.time), b_r=NAN)
    later.loc[(later.x4 > 0) & (later.time > 3), ["b_l", "b_r"]] = 1, 3
    outcomes = f"{ILLNESS_DEATH} + Surv(b_l, b_r, type = 'interval2') + Surv(stime, stroke)"
    assert terminal_of(outcomes, later) == {"death": ["ill", "b", "stroke"]}


@pytest.mark.parametrize(
    "leak",
    [
        lambda x: (x.left + x.right) / 2,
        lambda x: ((x.left + x.right) / 2).fillna(x.left),
        lambda x: ((x.left + x.right) / 2).fillna(x.time),
        lambda x: x.right.notna(),
        lambda x: x.left * 12,
        lambda x: x.right - x.left,
    ],
)
@pytest.mark.parametrize("outcomes", [ILL, ILLNESS_DEATH])
def test_a_dot_refuses_what_the_ends_give(data, leak, outcomes):
    table = data.assign(made=leak(data)).drop(columns=["time", "death"] if outcomes == ILL else [])
    with pytest.raises(PtmessError, match="takes in 'made'"):
        study_of(outcomes, table, ".").for_learning()


def test_entry_may_be_a_covariate_but_no_end():
    table = simulate(300, 1, entry=True)[0]
    assert "entry" in study_of(WITH_ENTRY, table, ". + entry").for_learning()[0].columns
    for end in ("left", "right"):
        with pytest.raises(PtmessError, match="part of an outcome"):
            study_of(WITH_ENTRY, table, end).for_learning()


def test_what_is_not_supported_is_refused(data):
    table = with_stroke(data).assign(id=range(len(data)))
    visits = pd.DataFrame({"id": table.id, "day": 0, "marker": table.x1})
    with pytest.raises(PtmessError, match="needs exact times"):
        ptmess.encode(f"{ILL} ~ x1", table)
    with pytest.raises(PtmessError, match="not supported with id="):
        ptmess.fit(f"{ILL} ~ x1", table, id="id")
    with pytest.raises(PtmessError, match="not supported with longitudinal"):
        ptmess.fit(f"{ILL} ~ marker", ptmess.longitudinal(table, visits, id="id", time="day"))
    with pytest.raises(PtmessError, match=r"Recur\(\) are not supported"):
        ptmess.fit(f"{ILL} + Recur(fall) ~ x1", table)
    with pytest.raises(PtmessError, match="is a composite"):
        settled(f"{ILLNESS_DEATH} + Surv(stime, stroke | death)", table)
    with pytest.raises(PtmessError, match="holds at most 64"):
        settled(" + ".join(f"Surv(left, right, type = 'interval2', name = 'e{k}')" for k in range(7)), table)
    with pytest.raises(PtmessError, match="entry = is for"):
        study_of("Surv(time, death, entry = left)", table)
    with pytest.raises(PtmessError, match=r"is written Surv\(left, right, type"):
        study_of("Surv(left, right, death, type = 'interval2')", table)
