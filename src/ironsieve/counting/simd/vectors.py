"""Vectors of 64 bytes for use inside kernels. LLVM lowers them to whatever SIMD the processor has.

Offsets count array elements, and nothing here checks bounds.
"""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.cgutils import get_or_insert_function
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model

Lowering = tuple[Signature, Callable]
"""What an intrinsic makes of the types of its arguments: its signature, and what generates its code."""


LANES = 64

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
BYTES, INTS = ir.VectorType(_BYTE, LANES), ir.VectorType(_INT, LANES)


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, numba_type: _Vector) -> None:
        super().__init__(manager, numba_type, BYTES)


vector = _Vector("ironsieve_bytes")


def has(context: BaseContext, feature: str) -> bool:
    """Whether the code is being compiled for a processor with this x86 feature."""
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


def call(builder: ir.IRBuilder, name: str, *args: ir.Value, returns: ir.Type | None = None) -> ir.Value:
    """Call one of LLVM's own functions. By default it returns what its first argument is."""
    declaration = ir.FunctionType(returns or args[0].type, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, declaration, name), args)


def address_in(
    context: BaseContext,
    builder: ir.IRBuilder,
    kind: types.Array,
    array: ir.Value,
    offset: ir.Value,
    pointee: ir.Type,
) -> ir.Value:
    """Where array[offset] lies, for an array of this numba type."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


def constant(byte: int) -> ir.Constant:
    return ir.Constant(BYTES, [byte] * LANES)


def splat(builder: ir.IRBuilder, value: ir.Value, kind: ir.VectorType = BYTES) -> ir.Value:
    first = builder.insert_element(ir.Constant(kind, None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, kind.count), None))


@intrinsic
def filled(_: object, byte: types.Type) -> Lowering:
    return vector(types.uint8), lambda _, builder, __, args: splat(builder, args[0])


@intrinsic
def either(_: object, a: types.Type, b: types.Type) -> Lowering:
    return vector(vector, vector), lambda _, builder, __, args: builder.or_(*args)


def load_and_store(kind: types.Type, lanes: ir.VectorType, align: int) -> tuple[Callable, Callable]:
    """Make the intrinsics that read and write a vector of this numba and LLVM type at array[offset]."""

    @intrinsic
    def load(_: object, array: types.Type, offset: types.Type) -> Lowering:
        def generate(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> ir.Value:
            return builder.load(address_in(context, builder, array, args[0], args[1], lanes), align=align)

        return kind(array, types.intp), generate

    @intrinsic
    def store(_: object, array: types.Type, offset: types.Type, value: types.Type) -> Lowering:
        def generate(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
        ) -> None:
            builder.store(args[2], address_in(context, builder, array, args[0], args[1], lanes), align=align)

        return types.void(array, types.intp, kind), generate

    return load, store


load, store = load_and_store(vector, BYTES, align=1)


@intrinsic
def prefetch(_: object, array: types.Type, offset: types.Type, step: types.Type) -> Lowering:
    """Start fetching eight places, `step` apart from array[offset], into the second-level cache. Any offset is safe."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        for place in range(8):
            at = builder.add(args[1], builder.mul(args[2], args[2].type(place)))
            address = address_in(context, builder, array, args[0], at, _BYTE)
            call(builder, "llvm.prefetch.p0", address, _INT(0), _INT(2), _INT(1), returns=ir.VoidType())

    return types.void(array, types.intp, types.intp), generate
