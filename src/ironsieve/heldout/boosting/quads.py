"""Vectors of four 32-bit floats for use inside kernels. Offsets count floats, and nothing checks bounds."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from ironsieve.counting.simd.vectors import load_and_store

QUAD = 4
single: Any = np.float32
"""Makes a constant that leaves 32-bit arithmetic in 32 bits."""

_FLOATS = ir.VectorType(ir.FloatType(), QUAD)


class _Quad(types.Type):
    pass


@register_model(_Quad)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _Quad) -> None:
        super().__init__(manager, numba_type, _FLOATS)


quad = _Quad("ironsieve_quad")
load, store = load_and_store(quad, _FLOATS, align=4)


@intrinsic
def zeros(_: Any) -> Any:
    return quad(), lambda *_: ir.Constant(_FLOATS, None)


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return quad(quad, quad), lambda _, builder, __, args: builder.fadd(*args)


@intrinsic
def subtract(_: Any, a: Any, b: Any) -> Any:
    return quad(quad, quad), lambda _, builder, __, args: builder.fsub(*args)


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return quad(quad, quad), lambda _, builder, __, args: builder.fmul(*args)


@intrinsic
def lane(_: Any, value: Any, position: Any) -> Any:
    return types.float32(quad, types.intp), lambda _, builder, __, args: builder.extract_element(*args)
