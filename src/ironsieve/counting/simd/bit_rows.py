"""Write each row as bits: one for each level of each column, set where the row has that level.

Counting the levels of some rows is then adding up their bits, whatever column each bit belongs to.
"""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel, read_only
from ironsieve.counting.simd.shuffles import one_hot, transpose
from ironsieve.counting.simd.vectors import LANES, either, filled, load, prefetch, store
from ironsieve.parallel.threads import Workers

TILE_BITS = 8 * LANES
MOST_LEVELS = 128
WORD = 4
"""Rows start on words of this many bytes, and a 32-bit number of words reaches all of a tile."""
MOST_ROWS = 2**32 * WORD // LANES - 1
_BLOCK = 256  # Rows encoded at a time, within the first-level cache.
_LINE = _BLOCK + LANES  # Not a power of two, which would put every line in one cache set.


class BitRows(NamedTuple):
    """The columns in tiles. One row of a tile holds the bits of several whole columns, and fits in a vector."""

    bits: np.ndarray
    """Tiles x rows x bytes, with an extra row of zeros in each tile. A vector's worth of zeros follows it in memory."""
    firsts: np.ndarray
    """The first column of each tile, and then the number of columns."""
    levels: np.ndarray

    @staticmethod
    def of(matrix: np.ndarray, columns: np.ndarray, levels: np.ndarray, workers: Workers) -> "BitRows":
        """Encode some columns, in rising order, of a byte matrix that is contiguous in either order."""
        firsts, width = _fill_tiles(levels)
        rows, tiles = len(matrix), len(firsts) - 1
        size = tiles * (rows + 1) * width
        memory = np.empty(size + 2 * LANES, np.uint8)
        memory[-2 * LANES :] = 0
        start = -memory.__array_interface__["data"][0] % LANES
        bits = memory[start : start + size].reshape(tiles, rows + 1, width)
        bits[:, -1] = 0
        source = matrix.ravel(order="K"), matrix.flags.f_contiguous, columns, levels
        if rows > 16 * len(columns):
            workers.split(lambda a, b: _encode(*source, firsts, a, b, bits), rows, bits.size / 5)
        else:
            workers.split(
                lambda a, b: _encode(*source, firsts[a : b + 1], 0, rows, bits[a:b]), tiles, bits.size / 5
            )
        return BitRows(read_only(bits), firsts, levels)


@kernel
def _fill_tiles(levels: np.ndarray) -> tuple[np.ndarray, int]:
    """Deal the columns out to the fewest tiles. Returns `firsts`, and the bytes in a row of a tile."""
    firsts, room, total, most = np.zeros(len(levels) + 1, np.int64), TILE_BITS, 0, 0
    for count in levels:
        total += count
        most = max(most, count)
    for _ in range(2):  # The second round evens the tiles out, so that their rows are short.
        tiles, used, fullest = 1, 0, 0
        for column in range(len(levels)):
            if used + levels[column] > room:
                firsts[tiles] = column
                tiles, used = tiles + 1, 0
            used += levels[column]
            fullest = max(fullest, used)
        firsts[tiles] = len(levels)
        room = min(room, total // tiles + most)
    width = -(-fullest // (8 * WORD)) * WORD
    return firsts[: tiles + 1], LANES if width > LANES - 8 else width


@kernel
def _encode(
    flat: np.ndarray, by_columns: bool, columns: np.ndarray, levels: np.ndarray, firsts: np.ndarray,
    start: int, stop: int, bits: np.ndarray,
) -> None:  # fmt: skip
    tiles, rows, width = len(bits), bits.shape[1] - 1, bits.shape[2]
    codes, lines = np.zeros(16 * _LINE, np.uint8), np.zeros(LANES * _LINE, np.uint8)
    square = np.zeros(16 * LANES, np.uint8)
    for top in range(start, stop, _BLOCK):
        block = min(_BLOCK, stop - top)
        first_held = held = 0
        for tile in range(tiles):
            place = 0
            for position in range(firsts[tile], firsts[tile + 1]):
                column = columns[position]
                if column >= first_held + held:
                    first_held = column
                    held = _fetch(flat, by_columns, rows, column, top, block, codes)
                _set_bits(codes, (column - first_held) * _LINE, block, place, levels[position], lines)
                place += levels[position]
            for line in range(-(-place // 8), width):
                for row in range(0, block, LANES):
                    store(lines, line * _LINE + row, filled(0))
            _write_rows(lines, block, stop - top, square, bits, (tile * (rows + 1) + top) * width)


@helper
def _fetch(
    flat: np.ndarray, by_columns: bool, rows: int, column: int, top: int, block: int, codes: np.ndarray
) -> int:
    """Copy a block of one column into a line of `codes`, or of 16 into as many lines. Returns how many."""
    if by_columns:
        source = flat[column * rows + top :]
        prefetch(source, _BLOCK, _BLOCK // 8)
        for row in range(0, block - LANES + 1, LANES):
            store(codes, row, load(source, row))
        for row in range(block - block % LANES, block):
            codes[np.uintp(row)] = source[np.uintp(row)]
        return 1
    stride = len(flat) // rows
    # The last rows go byte by byte, because 16 bytes of one may reach past the end of the memory.
    whole = max(0, min(block, rows - top - 15 // stride - 1)) // 32 * 32
    for row in range(0, whole, 32):
        origin = (top + row) * stride + column
        ahead = _BLOCK * stride if stride < 4 * LANES else 2 * LANES
        prefetch(
            flat, origin + ahead + column // 16 % 4 * stride, 4 * stride
        )  # Four such windows share a line.
        transpose(flat, origin, stride, codes, row, _LINE)
    for row in range(whole, block):
        source = flat[(top + row) * stride + column :]
        for line in range(min(16, stride - column)):
            codes[np.uintp(line * _LINE + row)] = source[line]
    return 16


@helper
def _set_bits(codes: np.ndarray, origin: int, block: int, place: int, levels: int, lines: np.ndarray) -> None:
    """Line i holds byte i of every row. A column's bits start at `place`, so its first byte may be in use."""
    for line in range(place // 8, (place + levels + 7) // 8):
        for row in range(0, block, LANES):
            found = one_hot(load(codes, origin + row), 8 * line - place)
            if 8 * line < place:
                found = either(found, load(lines, line * _LINE + row))
            store(lines, line * _LINE + row, found)


@helper
def _write_rows(
    lines: np.ndarray, block: int, own_rows: int, square: np.ndarray, bits: np.ndarray, origin: int
) -> None:
    width = bits.shape[2]
    # A vector overhangs a short row. The next row mends that, unless another thread writes it.
    whole = min(block, own_rows - (LANES - 1) // width)
    for top in range(0, block, 16):
        for first in range(0, width, 32):
            transpose(lines, first * _LINE + top, _LINE, square, first, LANES)
        for row in range(top, min(top + 16, whole)):
            store(bits, origin + row * width, load(square, (row - top) * LANES))
        for row in range(max(top, whole), min(top + 16, block)):
            for byte in range(width):
                bits[0, 0, origin + row * width + byte] = square[(row - top) * LANES + byte]
