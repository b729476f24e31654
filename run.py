"""Run one job. What it needs is installed beside this file, never into the active environment.

python run.py demo    fit the bundled colon data and print the summary
python run.py test    run the tests; those that need R run in the environment of environment-dev.yml
python run.py r       install R with micromamba, mamba or conda, and compare with it live (Windows: with your own R)
"""

# This file keeps to syntax that old Pythons can read, so that they get advice and not a SyntaxError.
import os
import shutil
import subprocess
import sys

ROOT = os.path.dirname(os.path.abspath(__file__))
OLDEST_PYTHON = (3, 11)
IS_RECENT = "import sys; sys.exit(sys.version_info < " + str(OLDEST_PYTHON) + ")"
HAS_TEST_EXTRA = (
    "import importlib.metadata as m; "
    "[m.version(x) for x in "
    "('ptmess', 'distributed', 'hypothesis', 'playwright', 'polars', 'pyarrow', 'pytest', 'pytest-xdist', 'shiny')]"
)
# A file's tests stay in one process, where they share fixtures. Each process holds R and about a gigabyte.
IN_PARALLEL = ("--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile")
LIVE_COMPARISON = (
    "import sys, ptmess, r_bridge; "
    "result = r_bridge.validate('Surv(rtime, recur) + Surv(dtime, death) ~ .', ptmess.datasets.load_colon()); "
    "print(result); "
    "sys.exit(not result.passed)"
)


def run(*command):
    code = subprocess.call(command, cwd=ROOT)
    if code:
        sys.exit(code)


def succeeds(python, code):
    return os.path.exists(python) and subprocess.call([python, "-c", code], stderr=subprocess.DEVNULL) == 0


def python_with(requirement):
    """The Python of .venv, with the requirement installed."""
    folder = os.path.join(ROOT, ".venv")
    python = os.path.join(folder, "Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not succeeds(python, IS_RECENT):
        run(sys.executable, "-m", "venv", "--clear", folder)
    print("Installing ptmess and what it needs into .venv...")
    sys.stdout.flush()
    # Where the newest release of a dependency has no wheel, an older one saves the need for a compiler.
    run(python, "-m", "pip", "install", "--quiet", "--prefer-binary", "--editable", requirement)
    return python


def test(options):
    """An environment that has all that the tests need serves as it is, with its R."""
    python = sys.executable if succeeds(sys.executable, HAS_TEST_EXTRA) else python_with(".[test]")
    # BLAS's idle threads spin, on the cores that the other processes need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run(python, "-m", "pytest", *IN_PARALLEL, *options)


def compare_with_r():
    if os.name == "nt":  # conda-forge has no rpy2 for Windows
        run(python_with(".[r]"), "-c", LIVE_COMPARISON)
        return
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if conda is None:
        sys.exit("R comes from conda-forge. Install micromamba, mamba or conda first.")
    prefix = os.path.join(ROOT, ".r-env")
    if not os.path.exists(prefix):
        run(conda, "env", "create", "--yes", "--quiet", "--prefix", prefix, "--file", "environment.yml")
    run(conda, "run", "--prefix", prefix, "python", "-c", LIVE_COMPARISON)


def main(arguments):
    if sys.version_info < OLDEST_PYTHON:
        version = sys.version.split()[0]
        sys.exit("ptmess needs Python 3.11 or later, and this is " + version + ". Run this file with a newer Python.")
    if arguments == ["demo"]:
        run(python_with("."), "-m", "ptmess")
    elif arguments[:1] == ["test"]:
        test(arguments[1:])
    elif arguments == ["r"]:
        compare_with_r()
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
