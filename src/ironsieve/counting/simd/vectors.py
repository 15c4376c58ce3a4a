"""Vectors of 64 bytes for use inside kernels. LLVM lowers them to whatever SIMD the processor has.

Offsets count array elements, and nothing here checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

LANES = 64

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
BYTES, _INTS = ir.VectorType(_BYTE, LANES), ir.VectorType(_INT, LANES)


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _Vector) -> None:
        super().__init__(manager, numba_type, BYTES)


vector = _Vector("ironsieve_bytes")


def address_in(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    """Where array[offset] lies, for an intrinsic whose first arguments are (array, offset)."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), pointee.as_pointer())


def splat(builder: Any, value: Any, kind: Any = BYTES) -> Any:
    first = builder.insert_element(ir.Constant(kind, None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, kind.count), None))


@intrinsic
def filled(_: Any, byte: Any) -> Any:
    return vector(types.uint8), lambda _, builder, __, args: splat(builder, args[0])


@intrinsic
def subtract(_: Any, a: Any, b: Any) -> Any:
    return vector(vector, vector), lambda _, builder, __, args: builder.sub(*args)


def load_and_store(kind: Any, lanes: Any, align: int) -> tuple[Any, Any]:
    """Make the intrinsics that read and write a vector of this numba and LLVM type at array[offset]."""

    @intrinsic
    def load(_: Any, array: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(address_in(context, builder, signature, args, lanes), align=align)

        return kind(array, types.intp), generate

    @intrinsic
    def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            builder.store(args[2], address_in(context, builder, signature, args, lanes), align=align)

        return types.void(array, types.intp, kind), generate

    return load, store


load, store = load_and_store(vector, BYTES, align=1)


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching array[offset] into the second-level cache. Harmless past the array's end."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = address_in(context, builder, signature, args, _BYTE)
        declaration = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = get_or_insert_function(builder.module, declaration, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(2), _INT(1)])

    return types.void(array, types.intp), generate


@intrinsic
def spill(_: Any, table: Any, offset: Any, counts: Any) -> Any:
    """table[offset : offset + 64] += counts, for a table of 32-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = address_in(context, builder, signature, args, _INTS)
        total = builder.add(builder.load(address, align=4), builder.zext(args[2], _INTS))
        builder.store(total, address, align=4)

    return types.void(table, types.intp, vector), generate


@intrinsic
def line_maximum(_: Any, table: Any, offset: Any) -> Any:
    """max(table[offset : offset + 64]), for a table of 32-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        line = builder.load(address_in(context, builder, signature, args, _INTS), align=4)
        declaration = ir.FunctionType(_INT, [_INTS])
        return builder.call(
            get_or_insert_function(builder.module, declaration, "llvm.vector.reduce.umax.v64i32"), [line]
        )

    return types.uint32(table, types.intp), generate


@intrinsic
def interleave(_: Any, array: Any, offsets: Any) -> Any:
    """Eight vectors loaded from these eight offsets, dealt out byte by byte: a0 b0 ... h0 a1 b1 ..."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = [lane + source for lane in range(LANES) for source in (0, LANES)]
        masks = [ir.Constant(_INTS, half) for half in (order[:LANES], order[LANES:])]
        first = context.make_array(signature.args[1])(context, builder, args[1]).data
        places = [builder.load(builder.gep(first, [_INT(line)])) for line in range(8)]
        lines = [
            builder.load(address_in(context, builder, signature, (args[0], at), BYTES), align=1)
            for at in places
        ]
        for _shuffle in range(3):
            lines = [builder.shuffle_vector(lines[i], lines[i + 4], mask) for i in range(4) for mask in masks]
        return context.make_tuple(builder, signature.return_type, lines)

    return types.UniTuple(vector, 8)(array, offsets), generate
