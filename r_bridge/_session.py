"""The embedded R: started once, entered by one thread at a time, and given data only as arguments."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

_LOCK = threading.RLock()
_SET_UP = "conda install -c conda-forge r-base r-survival rpy2"


class RBridgeError(RuntimeError):
    """R is missing, lacks a package, or failed. The message gives the command that mends it."""

    __module__ = "r_bridge"


@cache
def _start() -> tuple[Any, Any]:
    # An R that cannot find its base package ends the whole process.
    if (home := os.environ.get("R_HOME")) and not Path(home, "library", "base", "R", "base").is_file():
        raise RBridgeError(f"R_HOME is {home!r}, which is not R's home. Unset it, or set it to what `R RHOME` prints.")
    try:
        import rpy2.robjects
        from rpy2.rinterface_lib.embedded import RRuntimeError
    except Exception as error:  # a missing or old R raises anything from ValueError to ffi.error
        if isinstance(error, ModuleNotFoundError):
            fix = "rpy2 is not installed. Install R, then run `pip install rpy2`"
        elif "symbol" in str(error):
            fix = "This R is too old for this rpy2. Run `pip install rpy2==3.5.17`"
        else:
            fix = "R did not start. Install R and put it on the PATH, or activate the environment that has it"
        raise RBridgeError(f"{fix}; or get both with `{_SET_UP}`. The cause: {error}") from error
    return rpy2.robjects, RRuntimeError


@contextmanager
def session() -> Iterator[Any]:
    """rpy2.robjects, with its plain converter whatever the caller has activated."""
    with _LOCK:
        robjects, r_error = _start()
        try:
            with robjects.conversion.localconverter(robjects.default_converter):
                yield robjects
        except r_error as error:
            raise RBridgeError(f"R failed: {error}") from error


@cache
def _script(name: str) -> Any:
    """The environment of an R file, or of a folder of them."""
    path = files("r_bridge") / name
    scripts = [x for x in path.iterdir() if x.name.endswith(".R")] if path.is_dir() else [path]
    with session() as robjects:
        scope = robjects.r("new.env(parent = baseenv())")
        run = robjects.r("function(source, scope) eval(parse(text = source), scope)")
        for script in scripts:
            run(script.read_text("utf-8"), scope)
        return scope


def call(script: str, function: str, *arguments: Any) -> Any:
    """Call a function of one of the bridge's R scripts."""
    with session():
        return _script(script)[function](*arguments)


def is_installed(package: str) -> bool:
    return bool(call("data.R", "is_installed", package)[0])


def require_package(package: str) -> None:
    if not is_installed(package):
        raise RBridgeError(f'The R package {package!r} is not installed. In R, run install.packages("{package}").')
