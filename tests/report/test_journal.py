import numpy as np
import pandas as pd
import pytest

import ptmess
from ptmess import PtmessError
from ptmess._report.journal import estimate_text, p_text
from ptmess._report.render import format_numbers
from tests.report.test_plots import HOSTILE, every_result

NA = np.nan
BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ arm"


@pytest.mark.parametrize(
    ("numbers", "digits", "cell"),
    [
        ((0.6812, 0.549, 0.8449), None, "0.68 (0.55 to 0.84)"),
        ((0.6812, 0.549, 0.8449), 3, "0.681 (0.549 to 0.845)"),
        ((58.41, 41.2, 182.63), None, "58.4 (41.2 to 182.6)"),
        ((2083, 1656, NA), None, "2083 (1656 to NA)"),
        ((1.0012, 1.0004, 1.002), None, "1.001 (1.000 to 1.002)"),
        ((0.05, -0.0012, 0.1), None, "0.050 (-0.001 to 0.100)"),
        ((-0.002, -0.141, 0.137), None, "0.00 (-0.14 to 0.14)"),
        ((0.5, NA, NA), None, "0.50"),
        ((NA, NA, NA), None, "NA"),
    ],
)
def test_cells(numbers, digits, cell):
    assert estimate_text(numbers[0], numbers[1:], digits) == cell


def test_p_values():
    shown = {0: "<0.001", 0.00099: "<0.001", 0.001: "0.001", 0.0274: "0.027", 0.04996: "0.04996", 0.05: "0.050"}
    shown |= {0.0999: "0.10", 0.456: "0.46", 0.996: ">0.99", NA: "NA"}
    assert [p_text(p) for p in shown] == list(shown.values())


def test_a_tiny_number_is_not_shown_as_zero():
    assert format_numbers([0.01, 1e-9, 0, 1e-19]) == ["0.0100", "1e-09", "0.0000", "0.0000"]


def test_net_benefit_shows_the_whole_range_with_a_column_per_strategy():
    data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    scores = ptmess.score("Surv(time, status) ~ 1", data, [0.8, 0.4, 0.4, 0.4], times=[5])
    table = scores.net_benefit()
    cells = table.journal().tidy().set_index("Threshold")[["Model", "Treat all", "Treat none"]]
    assert cells.loc["0.5"].tolist() == ["0.250", "-0.500", "0.000"]
    assert (cells.index[0], cells.index[-1], len(table.tidy())) == ("0.01", "0.9", 297)
    assert "0.90" in str(table) and "more)" not in str(table)
    assert "0.37" in str(scores.net_benefit([0.37]))


def test_wholly_missing_columns_are_not_printed():
    table = ptmess.Table("Title", pd.DataFrame({"some": [1, NA], "none": NA}))
    for text in (str(table), table.to_html(), table.to_markdown(), table.to_latex()):
        assert "some" in text and "none" not in text
    assert "none" in table.tidy()


def test_groups_stand_side_by_side_with_their_own_numbers(cohort):
    at = ptmess.survfit(BOTH, cohort).at([3, 1])
    cells = at.journal(digits=2).tidy().set_index(["Event", "Time"])
    assert cells.columns.tolist() == at.tidy()["group"].unique().tolist() and len(cells) == 4
    for x in at.tidy().itertuples():
        assert (
            cells.loc[(x.event, f"{x.time:g}"), x.group] == f"{x.estimate:.2f} ({x.conf_low:.2f} to {x.conf_high:.2f})"
        )


def test_the_confidence_level_is_the_one_asked_for(cohort):
    curves, states = (ptmess.survfit(BOTH, cohort, conf_level=0.9, type=x) for x in ("incidence", "state"))
    for result in (curves, curves.at(1), curves.median(), curves.rmst(), curves.contrast(at=1), states, states.at(1)):
        assert "90% CI" in str(result.journal()) and "95%" not in str(result.journal())


def test_curves_have_counts_medians_and_the_test_that_suits_them(cohort):
    data = pd.DataFrame({"t": [1, 2, 3, 4, 5, 6], "d": [1, 1, 1, 1, 0, 0], "arm": list("aaabbb")})
    cells = ptmess.survfit("Surv(t, d) ~ arm", data).journal().tidy()
    assert cells["arm=a"].tolist() == ["3", "3", "2.00 (1.00 to NR)"]
    assert cells["arm=b"].tolist() == ["3", "1", "NR (4.00 to NR)"]
    # Observed less expected is 3 - 1.15, with variance 0.6775.
    assert cells["P value"].tolist() == ["", "", "0.025"]
    curves = ptmess.survfit(BOTH, cohort, type="incidence")
    shown = curves.journal().tidy()["P value"]
    assert shown[shown != ""].tolist() == [p_text(p) for p in curves.gray().tidy()["p_value"]]


def test_every_result_escapes_names_in_every_format(cohort):
    data = cohort.assign(arm=cohort["arm"].replace("a", HOSTILE)).rename(columns={"d1": HOSTILE})
    quoted = HOSTILE.replace("\\", "\\\\")
    for name, result in every_result(data, f"Surv(t1, `{quoted}`) + Surv(t2, d2)").items():
        journal = result.journal()
        assert HOSTILE in str(journal) and "nan" not in journal.tidy().to_numpy(), name
        assert "<b>" not in journal.to_html() + journal.to_markdown() + journal.to_latex(), name
        assert "\\bad" not in journal.to_latex(), name


def test_bad_digits(toy):
    with pytest.raises(PtmessError, match="digits"):
        ptmess.survfit("Surv(time, status) ~ 1", toy).journal(digits=-1)


def test_a_hazard_ratio_goes_with_its_limits():
    row = {"term": "age", "estimate": np.log(0.68), "hazard_ratio": 0.68, "conf_low": 0.55, "conf_high": 0.84}
    cells = ptmess.Table("Title", pd.DataFrame([row])).journal().tidy()
    assert cells.to_dict("list") == {"Term": ["age"], "Hazard ratio (95% CI)": ["0.68 (0.55 to 0.84)"]}


def test_mean_counts_state_their_confidence_level():
    data = pd.DataFrame({"id": [1, 1, 2, 2], "a": [0, 1, 0, 2], "b": [1, 3, 2, 4], "d": [1, 1, 1, 0]})
    assert "90% CI" in str(ptmess.survfit("Surv(a, b, d) ~ 1", data, id="id", conf_level=0.9).mean_count(3).journal())
