"""Lay byte columns out in tiles: 64 columns each, row by row, so that one vector load reads a tile's row.

Tile t starts at t * 64 * rows. Only the last tile can be narrower, and its rows are packed without gaps.
"""

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only
from ironsieve.counting.simd.vectors import LANES, interleave, load, store
from ironsieve.parallel.threads import Workers


def lay_tiles(matrix: np.ndarray, columns: np.ndarray, workers: Workers) -> np.ndarray:
    """`columns` must be in rising order."""
    rows, size = len(matrix), len(matrix) * len(columns)
    if matrix.flags.c_contiguous and len(columns) == matrix.shape[1] <= LANES:
        return matrix.reshape(-1)
    tiles = aligned_bytes(size)
    flat = matrix.ravel(order="K")
    lay = _lay_from_rows if matrix.flags.c_contiguous else _lay_from_columns
    if rows > 16 * len(columns):
        workers.split(lambda a, b: lay(flat, rows, columns, a, b, tiles), rows, size / 10)
    else:
        workers.split(
            lambda a, b: lay(flat, rows, columns[a * LANES : b * LANES], 0, rows, tiles[a * LANES * rows :]),
            -(-len(columns) // LANES),
            size / 10,
        )
    return read_only(tiles)


def aligned_bytes(size: int) -> np.ndarray:
    """Uninitialised memory that starts on a cache line."""
    memory = np.empty(size + LANES, np.uint8)
    start = -memory.__array_interface__["data"][0] % LANES
    return memory[start : start + size]


@helper
def _vector_stop(start: int, stop: int, width: int) -> int:
    """Vectors overhang a narrow tile's row, so the last rows before `stop` must go byte by byte."""
    return max(start, stop - (LANES - 1) // width)


@kernel
def _lay_from_rows(
    flat: np.ndarray, rows: int, columns: np.ndarray, start: int, stop: int, tiles: np.ndarray
) -> None:
    stride = len(flat) // rows
    for top in range(start, stop, 32):
        bottom = min(top + 32, stop)
        for first in range(0, len(columns), LANES):
            width = min(LANES, len(columns) - first)
            adjacent = columns[first + width - 1] - columns[first] == width - 1
            middle = min(bottom, _vector_stop(top, stop, width)) if adjacent else top
            for row in range(top, middle):
                store(tiles, first * rows + row * width, load(flat, row * stride + columns[first]))
            for row in range(middle, bottom):
                source, target = flat[row * stride :], tiles[first * rows + row * width :]
                for lane in range(width):
                    target[lane] = source[np.uintp(columns[np.uintp(first + lane)])]


@kernel
def _lay_from_columns(
    flat: np.ndarray, rows: int, columns: np.ndarray, start: int, stop: int, tiles: np.ndarray
) -> None:
    # Dealing a 64 x 64 square out twice, eight lines at a time, transposes it.
    square, sources, places = (
        np.empty(LANES * LANES, np.uint8),
        np.empty((8, 8), np.intp),
        np.empty((8, 8), np.intp),
    )
    for first in range(0, len(columns), LANES):
        width = min(LANES, len(columns) - first)
        for lane in range(LANES):
            sources[lane % 8, lane // 8] = columns[first + min(lane, width - 1)] * rows
            places[lane % 8, lane // 8] = lane * LANES
        middle = _vector_stop(start, stop, width)
        middle = middle if middle - start >= LANES else start
        for top in range(start, middle, LANES):
            top = min(top, middle - LANES)  # The last square overlaps the one before.
            for part in range(8):
                lines = interleave(flat[top:], sources[part])
                for line in range(8):
                    store(square, (8 * part + line) * LANES, lines[line])
            for part in range(8):
                lines = interleave(square, places[part])
                for line in range(8):
                    store(tiles, first * rows + (top + 8 * part + line) * width, lines[line])
        for lane in range(width):
            for row in range(middle, stop):
                tiles[first * rows + row * width + lane] = flat[columns[first + lane] * rows + row]
