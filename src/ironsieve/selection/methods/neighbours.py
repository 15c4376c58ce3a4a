"""The nearest rows by Manhattan distance, with each column's difference capped."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.simd.vectors import BYTES, filled, load, splat, store, vector

PANEL = 32
"""Rows in two vectors. With four probes at a time, the sums stay in registers."""
_FLOATS = ir.VectorType(ir.FloatType(), PANEL // 2)


@intrinsic
def _add_gaps(_: Any, sums: Any, values: Any, probe: Any, cap: Any) -> Any:
    """sums + min(|values - probe|, cap), on vectors that hold floats. The cap may be None."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        sums, values = (builder.bitcast(each, _FLOATS) for each in args[:2])
        size = get_or_insert_function(builder.module, ir.FunctionType(_FLOATS, [_FLOATS]), "llvm.fabs.v16f32")
        gaps = builder.call(size, [builder.fsub(values, splat(builder, args[2], _FLOATS))])
        if cap != types.none:
            most = splat(builder, args[3], _FLOATS)
            gaps = builder.select(builder.fcmp_ordered("<", gaps, most), gaps, most)
        return builder.bitcast(builder.fadd(sums, gaps), BYTES)

    return vector(vector, vector, types.float32, cap if cap == types.none else types.float32), generate


@intrinsic
def _any_below(_: Any, array: Any, bar: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        below = builder.fcmp_ordered("<", builder.bitcast(args[0], _FLOATS), splat(builder, args[1], _FLOATS))
        bits = builder.bitcast(below, ir.IntType(_FLOATS.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector, types.float32), generate


@kernel
def lay_panels(values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From columns x rows: these rows one by one, and as panels x columns x PANEL."""
    by_row = np.empty((len(rows), len(values)), np.float32)
    panels = np.zeros((-(-len(rows) // PANEL), len(values), PANEL), np.float32)
    for first in range(0, len(values), 16):
        for place in range(len(rows)):
            row, own, panel = np.uintp(rows[place]), by_row[place], panels[place // PANEL]
            for column in range(np.uintp(first), np.uintp(min(first + 16, len(values)))):
                own[column] = panel[column, place % PANEL] = values[column, row]
    return by_row, panels


@kernel
def find_nearest(
    by_row: np.ndarray,
    panels: np.ndarray,
    caps: np.ndarray | None,
    probes: np.ndarray,
    start: int,
    stop: int,
    count: int,
) -> np.ndarray:
    """For each probe, the nearest rows from `start` to `stop`, then -1. Of equally near rows the first wins."""
    nearest, gaps = np.full((len(probes), count), -1), np.full((len(probes), count), np.inf, np.float32)
    distances, last = np.empty(4 * PANEL, np.float32), len(probes) - 1
    for panel in range(start // PANEL, -(-stop // PANEL)):
        span = max(start - panel * PANEL, 0), min(stop - panel * PANEL, PANEL)
        for first in range(0, len(probes), 4):
            four = (
                probes[first],
                probes[min(first + 1, last)],
                probes[min(first + 2, last)],
                probes[min(first + 3, last)],
            )
            _measure(panels, panel * panels.shape[1] * PANEL, by_row, four, caps, distances)
            for probe in range(first, min(first + 4, len(probes))):
                _keep_nearest(distances, (probe - first) * PANEL, span, panel * PANEL, nearest, gaps, probe)
    return nearest


@helper
def _measure(
    panels: np.ndarray,
    origin: int,
    by_row: np.ndarray,
    probes: tuple[int, int, int, int],
    caps: np.ndarray | None,
    distances: np.ndarray,
) -> None:
    a, b, c, d = by_row[probes[0]], by_row[probes[1]], by_row[probes[2]], by_row[probes[3]]
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = filled(0)
    for column in range(len(a)):
        at, cap = origin + column * PANEL, None if caps is None else caps[column]
        low, high = load(panels, at), load(panels, at + PANEL // 2)
        a0, a1 = _add_gaps(a0, low, a[column], cap), _add_gaps(a1, high, a[column], cap)
        b0, b1 = _add_gaps(b0, low, b[column], cap), _add_gaps(b1, high, b[column], cap)
        c0, c1 = _add_gaps(c0, low, c[column], cap), _add_gaps(c1, high, c[column], cap)
        d0, d1 = _add_gaps(d0, low, d[column], cap), _add_gaps(d1, high, d[column], cap)
    for place, sums in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
        store(distances, place * PANEL // 2, sums)


@helper
def _keep_nearest(
    distances: np.ndarray,
    at: int,
    span: tuple[int, int],
    top: int,
    nearest: np.ndarray,
    gaps: np.ndarray,
    probe: int,
) -> None:
    """Merge a panel's rows into the probe's sorted list of the nearest so far."""
    last = np.uintp(gaps.shape[1] - 1)
    bar, one = gaps[probe, last], np.uintp(1)
    if _any_below(load(distances, at), bar) | _any_below(load(distances, at + PANEL // 2), bar):
        for row in range(span[0], span[1]):
            distance, place = distances[np.uintp(at + row)], last
            if distance < bar:
                while place and distance < gaps[probe, place - one]:
                    gaps[probe, place], nearest[probe, place] = (
                        gaps[probe, place - one],
                        nearest[probe, place - one],
                    )
                    place -= one
                gaps[probe, place], nearest[probe, place] = distance, top + row
                bar = gaps[probe, last]
