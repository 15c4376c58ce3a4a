"""Vectors of four 32-bit floats for use inside kernels. Offsets count floats, and nothing checks bounds."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.datamodel import DataModelManager
from numba.extending import intrinsic, models, register_model

from ironsieve.counting.simd.vectors import Lowering, load_and_store

QUAD = 4
single: Any = np.float32
"""Makes a constant that leaves 32-bit arithmetic in 32 bits."""

_FLOATS = ir.VectorType(ir.FloatType(), QUAD)


class Quad(types.Type):
    """numba's type for such a vector."""


@register_model(Quad)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, numba_type: Quad) -> None:
        super().__init__(manager, numba_type, _FLOATS)


quad = Quad("ironsieve_quad")
load, store = load_and_store(quad, _FLOATS, align=4)


@intrinsic
def zeros(_: object) -> Lowering:
    return quad(), lambda *_: ir.Constant(_FLOATS, None)


@intrinsic
def add(_: object, a: types.Type, b: types.Type) -> Lowering:
    return quad(quad, quad), lambda _, builder, __, args: builder.fadd(*args)


@intrinsic
def subtract(_: object, a: types.Type, b: types.Type) -> Lowering:
    return quad(quad, quad), lambda _, builder, __, args: builder.fsub(*args)


@intrinsic
def multiply(_: object, a: types.Type, b: types.Type) -> Lowering:
    return quad(quad, quad), lambda _, builder, __, args: builder.fmul(*args)


@intrinsic
def lane(_: object, value: types.Type, position: types.Type) -> Lowering:
    return types.float32(quad, types.intp), lambda _, builder, __, args: builder.extract_element(*args)
