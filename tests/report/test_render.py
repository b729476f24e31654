import pandas as pd
import pytest

import ptmess
from ptmess._report.render import format_numbers

HOSTILE = "<b>&_%$|x\\"


@pytest.fixture
def table():
    return ptmess.Table(HOSTILE, pd.DataFrame({HOSTILE: [HOSTILE], "estimate": [0.123456]}))


def test_text(table):
    assert str(table) == f"{HOSTILE}\n\n{HOSTILE}  estimate\n{HOSTILE}    0.1235"


def test_html_escapes(table):
    assert table.to_html().count("&lt;b&gt;&amp;_%<span>$</span>|x\\") == 3
    assert table._repr_html_() == table.to_html()


def test_markdown_escapes(table):
    assert table.to_markdown().splitlines()[-1] == r"| &lt;b&gt;&amp;\_%\$\|x\\ | 0.1235 |"


def test_latex_escapes(table):
    assert table.to_latex().count(r"\textless{}b\textgreater{}\&\_\%\$\textbar{}x\textbackslash{}") == 3


def test_long_tables_are_cut_on_screen_only():
    table = ptmess.Table("Long", pd.DataFrame({"time": range(100)}))
    assert "(40 more)" in str(table) and "| 99 |" in table.to_markdown()


def test_numbers():
    assert format_numbers([1, 2000, float("nan")]) == ["1", "2000", "NA"]
    assert format_numbers([12.3456, -0.001]) == ["12.35", "-0.001"]
    assert format_numbers([2.5e-12, 0]) == ["2.5e-12", "0"]


def test_a_column_on_one_scale_has_one_precision():
    assert format_numbers([0.9941, -0.00212, 1.0123, 0.0128]) == ["0.994", "-0.002", "1.012", "0.013"]
    table = ptmess.Table("C", pd.DataFrame({"estimate": [0.672], "conf_low": [0.655], "conf_high": [0.69]}))
    assert str(table).split()[-3:] == ["0.672", "0.655", "0.690"]


def test_a_large_value_takes_no_digits_from_the_others():
    assert format_numbers([0.958, 0.9998, 1.04, 2.5, 1234.56]) == ["0.958", "1.00", "1.04", "2.5", "1234.6"]
    assert format_numbers([0.958, 3.14159e40, float("inf")]) == ["0.958", "3.14e+40", "inf"]
    limits = pd.DataFrame({"estimate": [12.34, 123.4], "conf_low": [0.958, 95], "conf_high": [158.9, 160.2]})
    cells = ptmess.Table("Ratios", limits).journal().tidy().iloc[:, 0]
    assert cells.tolist() == ["12.34 (0.96 to 158.90)", "123 (95 to 160)"]
