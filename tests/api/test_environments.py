"""ptmess beside other Numba code, and where the cache, the compiler or the console is missing."""

import os
import shutil
import subprocess
import sys

import joblib
import numba
import numpy as np
import pandas as pd
import pytest

import ptmess
from ptmess import _compile, _workers

ALL = "Surv(t1, d1) + Surv(t2, d2) ~ ."


def double(x):
    return 2 * x


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    _compile._announce_once.cache_clear()
    return tmp_path / "cache"


def test_numba_still_compiles_a_function_made_by_exec(cache_folder, capsys):
    scope = {}
    exec("def triple(x): return 3 * x", scope)
    assert numba.njit(scope["triple"])(2) == 6
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share_left", [0, 0.5])
def test_a_damaged_cache_is_rebuilt(cache_folder, capsys, suffix, share_left):
    _compile.compiled(double)(1)
    (path,) = cache_folder.rglob(f"*.{suffix}")
    os.truncate(path, int(share_left * path.stat().st_size))
    assert _compile.compiled(double)(2) == 4
    rebuilt = _compile.compiled(double)
    assert rebuilt(3) == 6 and not rebuilt.stats.cache_misses
    assert capsys.readouterr().err.count("compiling") == 1


def test_a_cache_that_cannot_be_written(cache_folder):
    function = _compile.compiled(double)
    shutil.rmtree(cache_folder)
    cache_folder.write_text("A file in the folder's place stops even root.")
    assert function(2) == 4


def test_without_a_console(cache_folder, cohort, monkeypatch, capsys):
    monkeypatch.setattr(_workers, "_QUIET_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        assert _compile.compiled(double)(2) == 4
        ptmess.fit(ALL, cohort, n_trees=10)
        ptmess.compare(ALL, cohort, methods="cox")
    assert capsys.readouterr().out == ""


def test_a_fit_without_the_compiler_gives_the_same_scores(cohort, tmp_path, monkeypatch):
    monkeypatch.setattr("ptmess._learners.sampling._MOST_REPEATS", 1)  # plain Python is slow
    data = cohort.assign(site=np.resize(list("abcde"), len(cohort)))
    data.to_pickle(tmp_path / "data.pkl")
    code = (
        "import sys, pandas, ptmess; data = pandas.read_pickle(sys.argv[1]);"
        "ptmess._learners.sampling._MOST_REPEATS = 1;"
        "fit = ptmess.fit(sys.argv[2], data, n_trees=10, n_jobs=1); str(fit.summary());"
        "fit.predict(data).to_pickle(sys.argv[1])"
    )
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code, tmp_path / "data.pkl", ALL]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    expected = ptmess.fit(ALL, data, n_trees=10).predict(data)
    pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / "data.pkl"), expected, atol=2e-3)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_compare_on_the_multiprocessing_backend(cohort):
    here = ptmess.compare(ALL, cohort, methods="cox").tidy()
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        there = ptmess.compare(ALL, cohort, methods="cox").tidy()
    pd.testing.assert_frame_equal(here.drop(columns="fit_time"), there.drop(columns="fit_time"))
