"""The R package's answers to R's generics, against those of survival, broom and mice."""

import os
import subprocess
import sys
from pathlib import Path

from tests.conftest import need_r_package

ROOT = Path(__file__).parents[2]


def test_generics_agree_with_survival_broom_and_mice(tmp_path):
    for package in ("reticulate", "generics", "broom", "mice"):
        need_r_package(package)
    environment = os.environ | {"RETICULATE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT), "R_LIBS": str(tmp_path)}
    install = ["R", "CMD", "INSTALL", "--library=.", ROOT / "r_bridge" / "ptmess"]
    for command in (install, ["Rscript", Path(__file__).with_name("generics.R")]):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
