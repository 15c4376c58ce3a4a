"""Vector steps that look two counts up at once, in a table with a row for one and a column for the other."""

from collections.abc import Sequence

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.cgutils import alloca_once_value, for_range
from numba.core.typing import Signature
from numba.extending import intrinsic

from ironsieve.counting.simd.vectors import INTS, LANES, Lowering, address_in, call, splat

SIDE = 180
"""The table's rows and columns. An entry is two floats, and the place of each fits in 16 bits."""

_PLACES, _ENTRY = ir.VectorType(ir.IntType(16), LANES), ir.VectorType(ir.DoubleType(), 2)


@intrinsic
def list_places(
    _: object,
    counts: types.Type,
    first: types.Type,
    second: types.Type,
    places: types.Type,
    offset: types.Type,
) -> Lowering:
    """Pair the 64 counts at `first` with those at `second`, or with zeros if that is the same place.

    Writes where the table has each pair to places[offset:]. Returns the highest sum of a pair.
    """

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        a, b = (
            builder.load(address_in(context, builder, counts, args[0], at, INTS), align=4) for at in args[1:3]
        )
        b = builder.and_(
            b, splat(builder, builder.sext(builder.icmp_signed("!=", *args[1:3]), INTS.element), INTS)
        )
        entries = builder.add(builder.mul(a, ir.Constant(INTS, [SIDE] * LANES)), b)
        target = address_in(context, builder, places, args[3], args[4], _PLACES)
        builder.store(builder.trunc(builder.add(entries, entries), _PLACES), target, align=2)
        return call(builder, "llvm.vector.reduce.umax.v64i32", builder.add(a, b), returns=INTS.element)

    return types.uint32(counts, types.intp, types.intp, places, types.intp), generate


@intrinsic
def add_entries(
    _: object,
    sums: types.Type,
    offset: types.Type,
    step: types.Type,
    table: types.Type,
    places: types.Type,
    lane: types.Type,
    lines: types.Type,
) -> Lowering:
    """For eight lanes from `lane` on, add up the entries that some lines of `places` name.

    The sums are added to the two floats at sums[offset], sums[offset + step] and so on.
    """

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        number = args[1].type
        offsets = (builder.add(args[1], builder.mul(args[2], number(own))) for own in range(8))
        targets = [address_in(context, builder, sums, args[0], at, _ENTRY) for at in offsets]
        totals = [alloca_once_value(builder, builder.load(target, align=8)) for target in targets]
        with for_range(builder, args[6]) as line:
            start = builder.add(args[5], builder.mul(line.index, number(LANES)))
            listed = address_in(context, builder, places, args[4], start, _PLACES.element)
            for own, total in enumerate(totals):
                place = builder.zext(builder.load(builder.gep(listed, [number(own)])), number)
                entry = builder.load(address_in(context, builder, table, args[3], place, _ENTRY), align=8)
                builder.store(builder.fadd(builder.load(total), entry), total)
        for target, total in zip(targets, totals, strict=True):
            builder.store(builder.load(total), target, align=8)

    return types.void(sums, types.intp, types.intp, table, places, types.intp, types.intp), generate
