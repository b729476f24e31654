import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import ptmess
import r_bridge
from tests.reference.export_datasets import from_survival

EVERY_TYPE = """data.frame(
  double = c(1.5, NA), integer = c(1L, NA), logical = c(TRUE, NA), character = c("\u00e9", NA),
  factor = factor(c("b", NA), c("b", "a")), ordered = factor(c("lo", NA), c("lo", "hi"), ordered = TRUE),
  date = as.Date(c("2020-02-29", NA)), moment = as.POSIXct(c("2020-02-29 12:30:00", NA), tz = "Europe/Rome"),
  duration = as.difftime(c(1.5, NA), units = "days"))"""


def test_missing_values_of_every_type_go_both_ways(r):
    original = r(EVERY_TYPE)
    data = r_bridge.from_r(original)
    assert data.isna().to_numpy().tolist() == [[False] * 9, [True] * 9]
    assert data.loc[0, "date"] == pd.Timestamp("2020-02-29")
    assert data.loc[0, "moment"] == pd.Timestamp("2020-02-29 11:30Z")
    assert r("identical")(r_bridge.to_r(data), original)[0]


def test_dtypes_that_rpy2_turns_into_text(r):
    data = pd.DataFrame({"a": pd.array([1.5, None], "Float32"), "b": pd.Categorical([1, 2]), "c": [2**40, 1]})
    assert list(r("function(d) sapply(d, class)")(r_bridge.to_r(data))) == ["numeric", "factor", "numeric"]


def test_names_and_levels_stay_text(r, toy):
    code = '`); stop("ran") # \\'
    data = pd.DataFrame({code: pd.Categorical([code, "NA"]), "text": ["NA", code]})
    pd.testing.assert_frame_equal(r_bridge.from_r(r_bridge.to_r(data)), data)
    toy[code] = [code, "b"] * 4
    assert r_bridge.validate("Surv(time, status) ~ . - risk - weight - cause", toy).passed
    with pytest.raises(r_bridge.RBridgeError, match="no data set"):
        r_bridge.load_dataset(code)


def test_bundled_data_equal_rs(r):
    for name, data in from_survival().items():
        pd.testing.assert_frame_equal(getattr(ptmess.datasets, f"load_{name}")(), data, check_dtype=False)


def test_worker_threads_get_the_same_answer(r):
    with ThreadPoolExecutor(4) as pool:
        for data in pool.map(r_bridge.load_dataset, ["lung"] * 8):
            pd.testing.assert_frame_equal(data, r_bridge.load_dataset("lung"))


def test_missing_package_and_data_set(r):
    with pytest.raises(r_bridge.RBridgeError, match=r'install.packages\("absent"\)'):
        r_bridge.load_dataset("x", package="absent")
    with pytest.raises(r_bridge.RBridgeError, match="Did you mean 'colon'"):
        r_bridge.load_dataset("Colon")


@pytest.mark.parametrize(
    ("failure", "fix"),
    [
        ("ModuleNotFoundError('rpy2')", "pip install rpy2"),
        ("ValueError('r_home is None')", "conda install"),
        ("Exception('symbol R_getVar not found in library')", "rpy2==3.5.17"),
    ],
)
def test_without_a_working_r(tmp_path, failure, fix):
    (tmp_path / "rpy2.py").write_text(f"raise {failure}")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    code = "import r_bridge; r_bridge.load_dataset('lung')"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )
    last = done.stderr.splitlines()[-1]
    assert last.startswith("r_bridge.RBridgeError") and fix in last


def test_import_stays_light():
    heavy = "{'rpy2', 'statsmodels', 'sksurv', 'sklearn', 'matplotlib', 'r_bridge'}"
    subprocess.run([sys.executable, "-c", f"import sys, ptmess; assert not {heavy} & set(sys.modules)"], check=True)


def test_placeholder_dates_go_both_ways(r):
    original = r("""data.frame(
      date = as.Date(c("9999-12-31", "0001-01-01", NA)),
      moment = as.POSIXct(c("9999-12-31 23:59:59", "2020-02-29 12:30:00", NA), tz = "UTC"),
      duration = as.difftime(c(2914634, 1, NA), units = "days"))""")
    data = r_bridge.from_r(original)
    assert str(data.loc[0, "date"]) == "9999-12-31 00:00:00"
    assert r("identical")(r_bridge.to_r(data), original)[0]
    assert r("identical")(r_bridge.to_r(data.assign(date=data["date"].dt.date)), original)[0]
    zoned = r_bridge.from_r(r('as.POSIXct("9999-12-31", tz = "Europe/Rome")'))
    assert str(zoned[0]).startswith("9999-12-31 00:00:00")


def test_infinite_dates_become_the_placeholders(r):
    for make in (".Date", ".POSIXct"):
        dates = r_bridge.from_r(r(f"{make}(c(Inf, -Inf))"))
        assert [(x.year, x.month, x.day) for x in dates] == [(9999, 12, 31), (1, 1, 1)]


def test_other_programs_placeholders_reach_r_as_what_they_stand_for(r):
    data = pd.DataFrame({"a": [1, -(2**31)], "b": [1, 16.0**-65], "c": [b"F", b"M"]})
    assert r("identical")(r_bridge.to_r(data), r('data.frame(a = c(1L, NA), b = c(1, 0), c = c("F", "M"))'))[0]


def test_the_bridge_uses_only_public_names():
    used = []
    for path in Path(r_bridge.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                used += [f"{node.module}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                used += [alias.name for alias in node.names]
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
                used.append(ast.unparse(node))
    names = {name.split(".")[1] for name in used if name.startswith("ptmess.")}
    assert "survfit" in names and names <= set(ptmess.__all__)
    assert not [name for name in used if name.startswith("ptmess.datasets._")]
