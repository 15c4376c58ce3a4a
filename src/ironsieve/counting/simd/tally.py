"""Vector steps that add up the bits of many rows, 512 bits to a row.

Carry-save adders sum the bits in place, into eight planes: plane p holds bit p of every count. Transposing each
8 x 8 block of bits then gives one byte for each count.
"""

from collections.abc import Sequence

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.cgutils import unpack_tuple
from numba.core.typing import Signature
from numba.extending import intrinsic

from ironsieve.counting.simd.vectors import (
    BYTES,
    INTS,
    LANES,
    Lowering,
    address_in,
    call,
    constant,
    has,
    vector,
)

_planes = types.UniTuple(vector, 8)
_ALL_PLANES = ir.ArrayType(BYTES, 8)


def _full_adder(
    builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value, has_avx512: bool
) -> tuple[ir.Value, ir.Value]:
    """The sum bits and the carry bits."""
    if has_avx512:  # LLVM would share a term between the two, and take four instructions for two.
        words = [builder.bitcast(bits, ir.VectorType(ir.IntType(64), 8)) for bits in (a, b, c)]
        total, carry = (
            call(builder, "llvm.x86.avx512.pternlog.q.512", *words, ir.IntType(32)(truth_table))
            for truth_table in (0b10010110, 0b11101000)
        )
        return builder.bitcast(total, BYTES), builder.bitcast(carry, BYTES)
    odd = builder.xor(b, c)
    return builder.xor(a, odd), builder.or_(builder.and_(b, c), builder.and_(a, odd))


@intrinsic
def no_counts(_: object) -> Lowering:
    return _planes(), lambda *_: ir.Constant(_ALL_PLANES, None)


@intrinsic
def load_planes(_: object, array: types.Type, offset: types.Type) -> Lowering:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.load(address_in(context, builder, array, args[0], args[1], _ALL_PLANES), align=1)

    return _planes(array, types.intp), generate


@intrinsic
def store_planes(_: object, array: types.Type, offset: types.Type, planes: types.Type) -> Lowering:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        builder.store(args[2], address_in(context, builder, array, args[0], args[1], _ALL_PLANES), align=1)

    return types.void(array, types.intp, _planes), generate


@intrinsic
def add_16_rows(
    _: object,
    planes: types.Type,
    bits: types.Type,
    origin: types.Type,
    offsets: types.Type,
    first: types.Type,
) -> Lowering:
    """Add the rows that start offsets[first : first + 16] words after bits[origin]. Counts wrap after 255."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        tile = address_in(context, builder, bits, args[1], args[2], INTS.element)
        listed = address_in(context, builder, offsets, args[3], args[4], INTS.element)
        sums = unpack_tuple(builder, args[0])
        places = map(args[4].type, range(16))

        def carry_into(plane: int) -> ir.Value:
            """Depth first, so that few carries wait in registers."""
            if not plane:
                offset = builder.zext(builder.load(builder.gep(listed, [next(places)])), args[4].type)
                return builder.load(builder.bitcast(builder.gep(tile, [offset]), BYTES.as_pointer()), align=1)
            a = carry_into(plane - 1)
            b = carry_into(plane - 1) if plane <= 4 else constant(0)
            sums[plane - 1], carry = _full_adder(builder, sums[plane - 1], a, b, has(context, "avx512bw"))
            return carry

        carry_into(8)
        return context.make_tuple(builder, _planes, sums)

    return _planes(_planes, bits, types.intp, offsets, types.intp), generate


@intrinsic
def spill(_: object, table: types.Type, offset: types.Type, planes: types.Type) -> Lowering:
    """Add the counts to 512 cells of 32 bits. That of bit b of byte i goes to table[offset + 64 b + i]."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        words = ir.VectorType(ir.IntType(16), LANES // 2)
        lines = [builder.bitcast(plane, words) for plane in unpack_tuple(builder, args[2])]
        for distance, low_bits in ((4, 0x0F0F), (2, 0x3333), (1, 0x5555)):
            shift, low = (ir.Constant(words, [n] * words.count) for n in (distance, low_bits))
            for i in (i for i in range(8) if not i & distance):
                moved = builder.and_(builder.xor(builder.lshr(lines[i], shift), lines[i + distance]), low)
                lines[i] = builder.xor(lines[i], builder.shl(moved, shift))
                lines[i + distance] = builder.xor(lines[i + distance], moved)
        first = address_in(context, builder, table, args[0], args[1], INTS)
        for bit, line in enumerate(lines):
            cells = builder.gep(first, [args[1].type(bit)])
            counts = builder.zext(builder.bitcast(line, BYTES), INTS)
            builder.store(builder.add(builder.load(cells, align=4), counts), cells, align=4)

    return types.void(table, types.intp, _planes), generate
