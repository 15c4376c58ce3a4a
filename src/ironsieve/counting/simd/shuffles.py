"""Vector steps that move bytes about: the two that turn codes into rows of bits."""

from collections.abc import Iterable, Sequence

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from ironsieve.counting.simd.vectors import (
    BYTES,
    LANES,
    Lowering,
    address_in,
    call,
    constant,
    has,
    splat,
    vector,
)


def _picking(lanes: Iterable[int]) -> ir.Constant:
    lanes = list(lanes)
    return ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)


@intrinsic
def one_hot(_: object, codes: types.Type, level: types.Type) -> Lowering:
    """1 << (code - level) in each lane, or 0 where that is no bit of a byte."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        place = builder.sub(args[0], splat(builder, args[1]))
        if not has(context, "avx2"):
            is_bit = builder.icmp_unsigned("<", place, constant(8))
            return builder.select(is_bit, builder.shl(constant(1), place), constant(0))
        # x86 cannot shift bytes. It can look them up by their low four bits, or give 0 if the top one is set.
        table = ir.Constant(BYTES, [1 << bit & 255 for bit in range(16)] * 4)
        index = call(builder, "llvm.uadd.sat.v64i8", place, constant(0x70))
        if has(context, "avx512bw"):
            return call(builder, "llvm.x86.avx512.pshuf.b.512", table, index)
        halves = [
            call(
                builder,
                "llvm.x86.avx2.pshuf.b",
                *(builder.shuffle_vector(v, v, half) for v in (table, index)),
            )
            for half in (_picking(range(32)), _picking(range(32, LANES)))
        ]
        return builder.shuffle_vector(*halves, _picking(range(LANES)))

    return vector(vector, types.uint8), generate


@intrinsic
def transpose(
    _: object,
    source: types.Type,
    start: types.Type,
    step: types.Type,
    target: types.Type,
    place: types.Type,
    gap: types.Type,
) -> Lowering:
    """Turn 32 lines of 16 bytes, `step` apart from source[start], into 16 of 32, `gap` apart from target[place]."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        def line(array: int, number: int, length: int) -> ir.Value:
            offset = builder.add(args[array + 1], builder.mul(args[array + 2], args[array + 2].type(number)))
            bytes_ = ir.VectorType(ir.IntType(8), length)
            return address_in(context, builder, signature.args[array], args[array], offset, bytes_)

        halves = [builder.load(line(0, number, 16), align=1) for number in range(32)]
        lines = [builder.shuffle_vector(halves[i], halves[i + 16], _picking(range(32))) for i in range(16)]
        # Dealing two lines out byte by byte, four times over, transposes each half as a square of its own.
        deals = [
            _picking(
                half + first + byte + other for half in (0, 16) for byte in range(8) for other in (0, 32)
            )
            for first in (0, 8)
        ]
        for _round in range(4):
            lines = [builder.shuffle_vector(lines[i], lines[i + 8], deal) for i in range(8) for deal in deals]
        for number, turned in enumerate(lines):
            builder.store(turned, line(3, number, 32), align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate
