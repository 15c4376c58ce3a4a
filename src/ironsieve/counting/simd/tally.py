"""Vector steps that count eight levels of 64 columns, eight rows at a time.

Each code becomes a byte with one bit set. Carry-save adders sum those bits in place, into eight planes:
plane p holds bit p of every count. Transposing each 8 x 8 block of bits then gives one byte for each count.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, global_constant, unpack_tuple
from numba.extending import intrinsic

from ironsieve.counting.simd.vectors import BYTES, LANES, address_in, splat, vector

_eight = types.UniTuple(vector, 8)


def _constant(byte: int) -> Any:
    return ir.Constant(BYTES, [byte] * LANES)


def _features(context: Any) -> list[str]:
    return context.codegen().magic_tuple()[2].split(",")


def _call(builder: Any, name: str, *args: Any) -> Any:
    declaration = ir.FunctionType(args[0].type, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, declaration, name), args)


def _full_adder(builder: Any, a: Any, b: Any, c: Any, has_avx512: bool) -> tuple[Any, Any]:
    """The sum bits and the carry bits."""
    if has_avx512:  # LLVM would share a term between the two, and take four instructions for two.
        words = [builder.bitcast(bits, ir.VectorType(ir.IntType(64), 8)) for bits in (a, b, c)]
        total, carry = (
            _call(builder, "llvm.x86.avx512.pternlog.q.512", *words, ir.IntType(32)(truth_table))
            for truth_table in (0b10010110, 0b11101000)
        )
        return builder.bitcast(total, BYTES), builder.bitcast(carry, BYTES)
    odd = builder.xor(b, c)
    return builder.xor(a, odd), builder.or_(builder.and_(b, c), builder.and_(a, odd))


def _lanes(start: int, stop: int) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), stop - start), list(range(start, stop)))


@intrinsic
def load_rows(_: Any, tiles: Any, origin: Any, width: Any, rows: Any, first: Any, count: Any) -> Any:
    """The tile's rows numbered rows[first : first + count], and zeros to make them eight."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tile = address_in(context, builder, signature, args, ir.IntType(8))
        numbers = context.make_array(signature.args[3])(context, builder, args[3]).data
        nothing = global_constant(builder, "no_row", _constant(0))
        loaded = []
        for place in map(args[4].type, range(8)):
            number = builder.zext(
                builder.load(builder.gep(numbers, [builder.add(args[4], place)])), place.type
            )
            row = builder.bitcast(builder.gep(tile, [builder.mul(number, args[2])]), nothing.type)
            exists = builder.icmp_signed("<", place, args[5])
            loaded.append(builder.load(builder.select(exists, row, nothing), align=1))
        return context.make_tuple(builder, _eight, loaded)

    return _eight(tiles, types.intp, types.intp, rows, types.intp, types.intp), generate


@intrinsic
def add_highest(_: Any, counts: Any, rows: Any, highest: Any) -> Any:
    """counts + how many of the rows are at the highest level: cheaper than a comparison."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        below = builder.sub(splat(builder, args[2]), _constant(1))
        matches = [
            _call(builder, "llvm.usub.sat.v64i8", row, below) for row in unpack_tuple(builder, args[1])
        ]
        return reduce(builder.add, matches, args[0])

    return vector(vector, _eight, types.uint8), generate


@intrinsic
def one_hot(_: Any, rows: Any, level: Any, below_16: Any) -> Any:
    """1 << (code - level), or 0 where that is no bit. `below_16` promises that no larger code matters."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        features = _features(context)
        first = splat(builder, args[1])

        def shifted(codes: Any) -> Any:
            place = builder.sub(codes, first)
            is_bit = builder.icmp_unsigned("<", place, _constant(8))
            return builder.select(is_bit, builder.shl(_constant(1), place), _constant(0))

        def looked_up(codes: Any) -> Any:
            # x86 cannot shift bytes. It can look them up by their low four bits, or give 0 if the top is set.
            direct = shifted(ir.Constant(BYTES, list(range(16)) * 4))
            table = builder.select(
                args[2], direct, ir.Constant(BYTES, [1 << bit & 255 for bit in range(16)] * 4)
            )
            guarded = _call(builder, "llvm.uadd.sat.v64i8", builder.sub(codes, first), _constant(0x70))
            index = builder.select(args[2], codes, guarded)
            if "+avx512bw" in features:
                return _call(builder, "llvm.x86.avx512.pshuf.b.512", table, index)
            halves = [
                _call(
                    builder,
                    "llvm.x86.avx2.pshuf.b",
                    *(builder.shuffle_vector(v, v, half) for v in (table, index)),
                )
                for half in (_lanes(0, 32), _lanes(32, 64))
            ]
            return builder.shuffle_vector(*halves, _lanes(0, 64))

        convert = looked_up if "+avx2" in features else shifted
        return context.make_tuple(builder, _eight, [convert(row) for row in unpack_tuple(builder, args[0])])

    return _eight(_eight, types.uint8, types.boolean), generate


@intrinsic
def add_bits(_: Any, planes: Any, rows: Any) -> Any:
    """Add each bit of each row to the count that the planes hold for it. Counts wrap after 255."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addends, sums = unpack_tuple(builder, args[1]), []
        for plane in unpack_tuple(builder, args[0]):
            carries = []
            for a, b in zip(addends[::2], [*addends[1::2], _constant(0)], strict=False):
                plane, carry = _full_adder(builder, plane, a, b, "+avx512bw" in _features(context))
                carries.append(carry)
            addends = carries
            sums.append(plane)
        return context.make_tuple(builder, _eight, sums)

    return _eight(_eight, _eight), generate


@intrinsic
def counts_by_bit(_: Any, planes: Any) -> Any:
    """For each of the eight bits, its counts as bytes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(16), LANES // 2)
        lines = [builder.bitcast(plane, words) for plane in unpack_tuple(builder, args[0])]
        for distance, low_bits in ((4, 0x0F0F), (2, 0x3333), (1, 0x5555)):
            shift, low, high = (
                ir.Constant(words, [n] * words.count) for n in (distance, low_bits, low_bits ^ 0xFFFF)
            )
            for i in (i for i in range(8) if not i & distance):
                a, b = lines[i], lines[i + distance]
                lines[i] = builder.or_(builder.and_(a, low), builder.and_(builder.shl(b, shift), high))
                lines[i + distance] = builder.or_(
                    builder.and_(builder.lshr(a, shift), low), builder.and_(b, high)
                )
        return context.make_tuple(builder, _eight, [builder.bitcast(line, BYTES) for line in lines])

    return _eight(_eight), generate
