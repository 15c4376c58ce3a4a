"""How every kernel is compiled: serial, without the GIL, and cached where a folder allows it."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    # No `prange`: its thread layers abort under Python threads or kill forked children.
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # Raised when no cache folder is writable.
        compiled.enable_caching()
    return compiled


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
