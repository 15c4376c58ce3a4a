"""How every kernel is compiled: serial, without the GIL, and cached where a folder allows it."""

import inspect
import pickle
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.base import BaseContext
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.types.misc import unliteral

from ironsieve.counting.compiler import QuickCompiler

Function = TypeVar("Function", bound=Callable)


class _Checksummed(CompileResultCacheImpl):
    """Stores a checksum with the machine code, since damaged code would crash or miscount."""

    def reduce(self, compiled: CompileResult) -> tuple[int, bytes]:
        content = dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, context: BaseContext, stored: tuple[int, bytes]) -> CompileResult | None:
        checksum, content = stored
        return super().rebuild(context, pickle.loads(content)) if zlib.crc32(content) == checksum else None


class _ForgivingCache(FunctionCache):
    """numba's cache, but one that cannot be read or written only costs a compilation."""

    _impl_class = _Checksummed

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        # The kernel's name tells its content. A file's time, which older numba asks, changes when it is copied.
        self._cache_file._source_stamp = function.__qualname__

    def load_overload(
        self, signature: Sequence[numba.types.Type], context: BaseContext
    ) -> CompileResult | None:
        try:
            # numba's own method first imports all that it can compile, which is a third of a short run.
            rtsys.initialize(context)
            found = self._load_overload(signature, context)
            # Two processes that save at once may leave one's code under the other's name.
            return found if found is None or found.signature.args == tuple(signature) else None
        except Exception:  # Damaged bytes can make unpickling raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Sequence[numba.types.Type], compiled: CompileResult) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function on its first call."""
    # numba's cache notices edits to a kernel's own file only. Its name must carry those to the files it calls.
    modules = {__name__, QuickCompiler.__module__}
    _add_sources(function.__module__, modules)
    function.__qualname__ += f"_{sum(map(_checksum, modules)) % 2**32:x}"
    # No `prange`: its thread layers abort under Python threads or kill forked children.
    compiled = _jit(function, nogil=True)
    with suppress(RuntimeError):  # Raised when no cache folder is writable.
        compiled._cache = _ForgivingCache(function)
    return compiled


def awaits_compiling(function: Any) -> bool:
    """Whether a kernel has a cache, and nothing in it yet."""
    try:
        return not function._cache._cache_file._load_index()
    except Exception:  # There is no cache, or a damaged one.
        return False


def helper(function: Function) -> Function:
    """Code that only kernels call. It cannot allocate, and so is spared the reference counting."""
    return _jit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


def _jit(function: Callable, **options: bool) -> Any:
    compiled = numba.njit(
        error_model="numpy", no_cfunc_wrapper=True, pipeline_class=QuickCompiler, **options
    )(function)
    # Otherwise numba compiles a function anew for each constant that a kernel gives it.
    typed_call = compiled.get_call_template
    compiled.get_call_template = lambda kinds, keywords: typed_call(tuple(map(unliteral, kinds)), keywords)
    return compiled


def _add_sources(module: str, modules: set[str]) -> None:
    """Add a module of this package, and all whose compiled code it imports, however indirectly."""
    if module.startswith("ironsieve.") and module not in modules:
        modules.add(module)
        for each in vars(sys.modules[module]).values():
            if type(each).__module__.startswith("numba."):
                _add_sources(each.__module__, modules)


@cache
def _checksum(module: str) -> int:
    return zlib.crc32(Path(inspect.getfile(sys.modules[module])).read_bytes())


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. numba compiles a kernel anew for each mix of writable and read-only arguments."""
    view = array.view()
    view.setflags(write=False)
    return view
