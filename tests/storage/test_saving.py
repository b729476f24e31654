import io
import json
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge

import ptmess
from ptmess import PtmessError
from ptmess._storage import container
from tests.saved.write_examples import with_records

FORMULA = "Surv(t1, d1) + Surv(t2, d2) ~ log(age) + arm + I(nodes > 2 & arm != 'b') + factor(nodes)"
# Files written by released versions. Add one for each new format version, and never rewrite one.
SAVED = Path(__file__).parent.with_name("saved")


@pytest.fixture
def path(cohort, tmp_path):
    ptmess.fit(FORMULA, cohort, n_trees=4).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    """Apply `change(name, content)` to each member, with valid checksums."""
    with zipfile.ZipFile(path) as archive:
        members = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def stored_record(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))["record"]


def assert_refused_cheaply(path, reason):
    tracemalloc.start()
    try:
        with pytest.raises(PtmessError, match=f"not a ptmess model.*{reason}"):
            ptmess.load(path)
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("method", "formula"), [("hybrid", FORMULA), ("forest", FORMULA), ("hybrid", "Surv(t1) ~ 1")])
def test_a_loaded_model_is_the_same(cohort, tmp_path, method, formula):
    fit = ptmess.fit(formula, cohort, method=method)
    fit.save(tmp_path / "model")
    loaded = ptmess.load(tmp_path / "model")
    assert str(loaded.summary()) == str(fit.summary()) and loaded.terminal == fit.terminal
    for options in ({}, {"type": "incidence", "times": [1, 99]}, {"type": "rmst", "times": 3}):
        assert_frame_equal(loaded.predict(cohort, **options), fit.predict(cohort, **options), check_exact=True)
    new = cohort.assign(t1=cohort["t1"] * 1.3, t2=cohort["t2"] * 1.3, age=cohort["age"] + 2)
    assert_frame_equal(loaded.evaluate(new).tidy(), fit.evaluate(new).tidy())


def test_what_needs_the_training_rows_asks_for_data(path):
    loaded = ptmess.load(path)
    for call in (
        loaded.predict,
        loaded.importance,
        loaded.evaluate,
        loaded.risk_groups,
        lambda: loaded.partial_dependence("age"),
    ):
        with pytest.raises(PtmessError, match="Give it data"):
            call()


def test_saved_and_pickled_models_open_in_a_new_process(cohort, tmp_path):
    fits = [ptmess.fit(FORMULA, cohort, method=method, n_trees=10) for method in ("hybrid", "paper", Ridge())]
    fits[0].save(tmp_path / "model")
    (tmp_path / "pickle").write_bytes(pickle.dumps((cohort, fits, [fit.predict(cohort) for fit in fits])))
    code = """if True:
        import pathlib, pickle, sys, ptmess
        folder = pathlib.Path(sys.argv[1])
        data, fits, expected = pickle.loads((folder / "pickle").read_bytes())
        assert all(fit.predict(data).equals(x) for fit, x in zip(fits, expected))
        assert ptmess.load(folder / "model").predict(data).equals(expected[0])
    """
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    with pytest.raises(PtmessError, match="pickle"):
        fits[1].save(tmp_path / "other")


@pytest.mark.parametrize("name", ["format-1"])
def test_files_of_every_format_version_open_whole(name):
    loaded, expected = ptmess.load(SAVED / f"{name}.ptmess"), json.loads((SAVED / f"{name}.json").read_text())
    new = pd.DataFrame(expected["new"])
    assert_allclose(loaded.predict(new), expected["risk"], rtol=1e-6)
    assert_allclose(loaded.predict(new, type="incidence", times=expected["times"]), expected["incidence"], rtol=1e-6)
    assert_allclose(loaded.tidy()["concordance"], expected["concordance"])
    assert loaded.terminal == expected["terminal"]


def words(text):
    """With numbers as floats, so that 0.9 is 0.90."""
    return [float(word) if re.fullmatch(r"-?\d+(\.\d+)?", word) else word for word in text.split()]


@pytest.mark.parametrize("saved", sorted(SAVED.glob("*/*.ptmess")), ids=lambda x: f"{x.parent.name}/{x.stem}")
def test_released_models_predict_and_print_the_same_and_save_again(saved, tmp_path):
    expected = json.loads(saved.with_suffix(".json").read_text())
    new = pd.DataFrame(expected["new"]).astype({"start": "datetime64[ns]"})
    new = with_records(new) if expected.get("has_records") else new
    ptmess.load(saved).save(tmp_path / "again")
    for loaded in (ptmess.load(saved), ptmess.load(tmp_path / "again")):
        assert_allclose(loaded.predict(new), expected["risk"], rtol=0, atol=1e-6)
        for kind in ("incidence", "survival", "rmst", *["count"] * ("count" in expected)):
            assert_allclose(loaded.predict(new, type=kind, times=expected["times"]), expected[kind], rtol=0, atol=1e-6)
        if "updated" in expected:
            times, first = expected["times"], loaded.tidy()["event"][0]
            curves = loaded.curves(new, type="state", times=times, landmark=times[0], history={first: 2}).tidy()
            assert_allclose(curves[list(expected["updated"])].T, list(expected["updated"].values()), atol=1e-6)
        # The summary leaves out a column that is wholly missing, and the blend's shares, which tidy() has.
        before, _, rest = expected["summary"].partition("Each member's share of the blend:\n\n")
        shares, _, after = rest.partition("\n\n")
        shown = [word for word in words(before + after) if word not in ("NA", "median_follow_up", "km_median")]
        assert [word for word in words(str(loaded.summary())) if word in shown] == shown
        weights = loaded.tidy().filter(regex="^weight_").round(2).to_numpy().ravel().tolist()
        printed = [x for line in shares.splitlines()[1:] for x in words(line.split("  ", 1)[1])]
        assert expected.get("shares", printed) == weights
        assert str(loaded).startswith(expected["brief"])


def test_the_file_has_no_subjects_and_does_not_grow_with_distinct_times(tmp_path):
    data, sizes = ptmess.datasets.simulate_illness_death(5003, follow_up=1000), []
    ranked = data.assign(time1=data["time1"].groupby(pd.qcut(data["time1"], 50), observed=True).transform("max"))
    for rows in (data, ranked):
        ptmess.fit("Surv(time1, event1) ~ x1 + x2", rows).save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
        with np.load(tmp_path / "model", allow_pickle=False) as arrays:
            assert not any(5003 in np.shape(arrays[name]) for name in arrays)
    assert_allclose(*sizes, rtol=0.2)


def test_a_failed_save_leaves_the_old_file(cohort, path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        ptmess.fit(FORMULA, cohort, n_trees=2).save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: x[: len(x) // 2],
        lambda x: b"",
        lambda x: pickle.dumps(x[:9]),
        lambda x: x[:2000] + bytes(200) + x[2200:],
    ],
)
def test_cut_off_foreign_and_damaged_files(path, spoil):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(PtmessError, match="not a ptmess model, or is cut off or damaged"):
        ptmess.load(path)


def test_a_newer_file(path):
    rewrite(path, lambda name, content: content.replace(b'"format_version": 3', b'"format_version": 99'))
    with pytest.raises(PtmessError, match="newer ptmess"):
        ptmess.load(path)


def test_indices_out_of_range_never_reach_compiled_code(cohort, path):
    original, outcomes = path.read_bytes(), set()
    with np.load(path) as arrays:
        integers = {
            f"{name}.npy": arrays[name] for name in arrays if name != "model.json" and arrays[name].dtype.kind in "iV"
        }
    for member, array in integers.items():
        spoiled = io.BytesIO()
        np.save(spoiled, np.full(array.nbytes, 0x7F, np.uint8).view(array.dtype).reshape(array.shape))
        path.write_bytes(original)
        rewrite(path, lambda name, content, member=member, new=spoiled: new.getvalue() if name == member else content)
        try:
            outcomes.add(ptmess.load(path).predict(cohort, type="incidence", times=1).notna().all(axis=None))
        except PtmessError:
            outcomes.add("refused")
    assert outcomes == {"refused", True}


def test_settings_and_counts_are_stored_as_data(cohort, tmp_path):
    data = cohort.assign(t1=cohort["t1"].mask(cohort.index < 3), d1=cohort["d1"].mask(cohort.index < 3))
    ptmess.fit(FORMULA, data, method="forest", n_trees=3, random_state=11).save(tmp_path / "model")
    record = stored_record(tmp_path / "model")
    assert record["settings"] == {"method": "forest", "encoding": "expected", "n_trees": 3, "seed": 11}
    assert record["summary"]["n_rows"] == len(cohort)
    assert {"kind": "no_outcome", "n_rows": 3, "event": "d1"} in record["summary"]["notes"]

    ptmess.load(SAVED / "format-1" / "forest.ptmess").save(tmp_path / "model")
    settings = stored_record(tmp_path / "model")["settings"]
    assert settings == {"method": "forest", "encoding": "paper", "n_trees": 4, "seed": None}


def test_what_training_saw_of_the_columns_is_kept(cohort, tmp_path):
    grade = pd.Categorical.from_codes(cohort.index % 3, ["low", "mid", "high", "top"], ordered=True)
    data = cohort.assign(grade=grade, array=cohort["d2"])
    formula = "Surv(t1, d1 == 1) + Surv(t2, array) ~ age + grade + I(grade > 'low') + I(arm == 'b')"
    fit = ptmess.fit(formula, data, n_trees=2)
    fit.save(tmp_path / "model")
    before, after = fit._record, ptmess.load(tmp_path / "model")._record
    assert after.codings == before.codings and after.codings[0].compared
    assert after.terminal == before.terminal and "array" in after.terminal
    for name in ("levels", "terms", "empty_levels", "kinds", "orders", "labels"):
        assert getattr(after.design, name) == getattr(before.design, name) != ()
    np.testing.assert_array_equal(after.design.ranges, before.design.ranges)


def test_every_key_is_documented(tmp_path):
    ptmess.load(SAVED / "format-1.ptmess").save(tmp_path / "model")
    keys = re.findall(r'"(\w+)":', json.dumps(stored_record(tmp_path / "model")))
    page = (SAVED.parents[1] / "vignettes" / "model-file.md").read_text()
    assert {key for key in keys if not key.startswith("weight_")} <= set(re.findall(r"\w+", page))


def test_a_huge_wrong_file_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**28)
    assert_refused_cheaply(tmp_path / "huge", "not a zip")


def test_a_shape_is_checked_before_it_is_allocated(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (2**26,)})
    rewrite(path, lambda name, content: header.getvalue() if name.endswith("ranges.npy") else content)
    assert_refused_cheaply(path, "does not match its size")


@pytest.mark.parametrize(
    ("member", "filler", "count"),
    [("ranges.npy", b"0", 2**26), ("model.json", b" ", 2**26), ("model.json", b"[],", 2**19)],
)
def test_a_small_file_cannot_unpack_to_a_huge_one(path, monkeypatch, member, filler, count):
    monkeypatch.setattr(container, "_FREE_BYTES", 0)  # so that megabytes can stand in for gigabytes
    ptmess.load(path)
    rewrite(path, lambda name, content: filler * count if name.endswith(member) else content, zipfile.ZIP_DEFLATED)
    assert_refused_cheaply(path, "would unpack")


def test_compression_that_cannot_be_bounded_is_refused(path):
    rewrite(path, lambda name, content: content, zipfile.ZIP_BZIP2)
    assert_refused_cheaply(path, "compression")


def test_what_packs_too_well_is_still_written_so_that_it_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_FREE_BYTES", 0)
    container.write_document({"zeros": np.zeros(10**5)}, tmp_path / "model")
    with (tmp_path / "model").open("rb") as file:
        reader = container.Reader(file)
        assert reader.with_arrays(json.loads(reader.text()))["zeros"].shape == (10**5,)
