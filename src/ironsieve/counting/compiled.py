"""How every kernel is compiled: serial, without the GIL, and cached where a folder allows it."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    # numba's cache notices edits to a kernel's own file only. Its name must carry those to the files it calls.
    function.__qualname__ += f"_{_callee_stamp(function):x}"
    # No `prange`: its thread layers abort under Python threads or kill forked children.
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # Raised when no cache folder is writable.
        compiled.enable_caching()
    return compiled


def _callee_stamp(function: Callable) -> int:
    callees = [
        value for value in function.__globals__.values() if type(value).__module__.startswith("numba.")
    ]
    modules = {callee.__module__ for callee in callees if callee.__module__.startswith("ironsieve.")}
    files = (sys.modules[module].__file__ for module in modules - {function.__module__})
    return sum(Path(file).stat().st_mtime_ns for file in files if file) % 2**32


def helper(function: Function) -> Function:
    """Code that only kernels call. It cannot allocate, and so is spared the reference counting."""
    return numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )(function)


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. numba compiles a kernel anew for each mix of writable and read-only arguments."""
    view = array.view()
    view.setflags(write=False)
    return view
