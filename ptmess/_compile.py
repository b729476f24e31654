"""Numba compilation: without the GIL, cached on disk, and announced when it happens."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install folder nor the user's cache is writable
        return numba.njit(**options)(function)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("ptmess."):
            self.announced = True
            print("ptmess is compiling its inner loops. This takes some seconds, once.", file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
