"""Numba compilation: without the GIL, cached on disk, and announced when it happens."""

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

# The libraries below override private methods of Numba's. Other releases compile in their own way, which takes longer.
_IS_KNOWN_NUMBA = (0, 62) <= numba.version_info.short <= (0, 68)
# The same for all functions, as Numba compiles its own min, max and int again for each set of options.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": False}

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    return _compile(function)


def compiled_in_place(function: Function) -> Function:
    """For a function that makes no array, and so can go without Numba's counting of references."""
    return _compile(function, _nrt=False)


def compiled_into_callers(function: Function) -> Function:
    """For a function that makes no array, and that only compiled code calls. Called from Python, it runs as Python."""
    if numba.config.DISABLE_JIT:
        return _compile(function)
    return register_jitable(_nrt=False, pipeline_class=_InnerCompiler, **_OPTIONS)(function)


def _compile(function: Function, **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        # As in compiled code, integers wrap around and floats overflow without a warning.
        return np.errstate(all="ignore")(function)
    dispatcher = numba.njit(pipeline_class=_Compiler, **_OPTIONS, **options)(function)
    dispatcher._cache = _ForgivingCache(function)  # where cache=True puts Numba's own
    return dispatcher


class _Library(JITCodeLibrary):
    """Code that LLVM optimises once, as a whole. Numba's two earlier rounds serve its counting of references."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _InnerLibrary(_Library):
    """Code that is optimised and turned into machine code only as a part of its callers."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "linkonce_odr"  # LLVM drops such a function from a module that does not call it
        self._shared_module = self._final_module.clone()  # what the callers link
        super()._optimize_final_module()


class _Compiler(Compiler):
    library = _Library

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        if _IS_KNOWN_NUMBA and not self.state.flags.nrt:
            self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
        # Compiling makes millions of objects, and searching them for garbage would take a tenth of its time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class _InnerCompiler(_Compiler):
    library = _InnerLibrary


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
