"""Set up an environment beside this file, then run one job in it.

python run.py demo    fit the bundled colon data and print the summary
python run.py test    run the tests; those that need R skip if it is absent
python run.py r       install R with micromamba, mamba or conda, and compare with it live
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LIVE_COMPARISON = """
import sys, ptmess, r_bridge
result = r_bridge.validate("Surv(rtime, recur) + Surv(dtime, death) ~ .", ptmess.datasets.load_colon())
print(result)
sys.exit(not result.passed)
"""


def run(*command: object) -> None:
    if code := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(code)


def python_with(requirement: str) -> Path:
    """The Python of the active virtual or named conda environment, or else of .venv, with the requirement installed."""
    python = Path(sys.executable)
    in_conda_environment = (Path(sys.prefix) / "conda-meta").exists() and not (Path(sys.prefix) / "condabin").exists()
    if sys.prefix == sys.base_prefix and not in_conda_environment:
        python = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        if not python.exists():
            run(sys.executable, "-m", "venv", ROOT / ".venv")
    print("Installing ptmess and what it needs...", flush=True)
    run(python, "-m", "pip", "install", "--quiet", "--editable", requirement)
    return python


def compare_with_r() -> None:
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if conda is None:
        sys.exit("R comes from conda-forge. Install micromamba, mamba or conda first.")
    prefix = ROOT / ".r-env"
    if not prefix.exists():
        run(conda, "env", "create", "--yes", "--quiet", "--prefix", prefix, "--file", "environment.yml")
    run(conda, "run", "--prefix", prefix, "python", "-c", "; ".join(LIVE_COMPARISON.strip().splitlines()))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["demo"]:
            run(python_with("."), "-m", "ptmess")
        case ["test", *options]:
            run(python_with(".[test]"), "-m", "pytest", *options)
        case ["r"]:
            compare_with_r()
        case _:
            sys.exit(__doc__)
