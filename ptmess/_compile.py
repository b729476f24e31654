"""Numba compilation: without the GIL, cached on disk, and announced when it happens."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    return _compile(function)


def compiled_in_place(function: Function) -> Function:
    """For a function that makes no array, and so can go without Numba's counting of references."""
    return _compile(function, _nrt=False)


def _compile(function: Function, **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        # As in compiled code, integers wrap around and floats overflow without a warning.
        return np.errstate(all="ignore")(function)
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    dispatcher._cache = _ForgivingCache(function)  # where cache=True puts Numba's own
    return dispatcher


class _ForgivingCache(NullCache):
    """Numba's disk cache, except that what cannot be read is compiled, and what cannot be written is not kept."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self._disk = FunctionCache(function)
        except RuntimeError:  # neither the install folder nor the user's cache is writable
            self._disk = NullCache()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            code = self._disk.load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            code = None
            self.flush()
        if code is None:
            _announce_once()
        return code

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):  # saving also reads the index, which may be damaged and read-only
            self._disk.save_overload(signature, code)

    def flush(self) -> None:
        with suppress(OSError):
            self._disk.flush()


@cache
def _announce_once() -> None:
    if sys.stderr is not None:
        print("ptmess is compiling its inner loops. This takes some seconds, once.", file=sys.stderr, flush=True)
