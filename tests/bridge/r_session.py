"""Running a script in an R of its own, with this checkout's R package."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_with_package(script, folder):
    """The package is installed into `folder`, where the script runs and leaves its files."""
    (folder / "study.R").write_text('.libPaths(c(".", .libPaths()))\n' + script)
    environment = os.environ | {"RETICULATE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
    for command in (["R", "CMD", "INSTALL", "--library=.", ROOT / "r_bridge" / "ptmess"], ["Rscript", "study.R"]):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
