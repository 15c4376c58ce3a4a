"""Turn the counts of rows of bits into entropies."""

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.simd.bit_rows import TILE_BITS
from ironsieve.counting.simd.look_up import SIDE, add_entries, list_places
from ironsieve.counting.simd.vectors import LANES
from ironsieve.info.sums import N_LOG_N, entropy_from, looked_up

_COUNTS = np.arange(SIDE)
OF_PAIRS = np.stack(
    [N_LOG_N[:SIDE, None] + N_LOG_N[:SIDE], N_LOG_N[_COUNTS[:, None] + _COUNTS]], axis=2
).ravel()
"""For two counts, the n log n of both apart, and that of their sum. With two classes one look-up so does for three."""


@kernel
def lane_entropies(
    counts: np.ndarray, firsts: np.ndarray, levels: np.ndarray, slots: np.ndarray, total: float,
    look_up: np.ndarray, of_pairs: np.ndarray, result: np.ndarray,
) -> None:  # fmt: skip
    """From the counts of `Lanes`, put H(f, given) in result[0] and H(f, given, class) in result[1]."""
    tiles, given_levels, classes, _ = counts.shape
    merged = np.empty(given_levels * TILE_BITS if classes > 2 else 0, counts.dtype)
    sums = np.empty((2, 2 * TILE_BITS))
    places = np.empty((given_levels * classes + 1) // 2 * LANES, np.uint16)
    # Where in `sums` the cells without the class add up.
    without_class = sums.reshape(-1)[0 if classes == 1 else 1 if classes == 2 else 2 * TILE_BITS :]
    with_class, of_total = sums[0], looked_up(total, look_up)
    for tile in range(tiles):
        bits, cells = 0, counts[tile].reshape(-1)
        for column in range(firsts[tile], firsts[tile + 1]):
            bits += levels[column]
        for level in range(len(merged) // TILE_BITS):
            target = merged[level * TILE_BITS : (level + 1) * TILE_BITS]
            target[:] = 0
            for own in range(classes):
                source = counts[tile, level, own]
                for cell in range(len(target)):
                    target[cell] += source[cell]
        for kind in range(1 + (classes > 2)):
            _sum_pairs(
                merged if kind else cells, -(-bits // 8), classes == 2, look_up, of_pairs, places, sums[kind]
            )
        place = np.uintp(0)
        for column in range(firsts[tile], firsts[tile + 1]):
            coarse = fine = 0.0
            for _level in range(levels[column]):
                coarse += without_class[place]
                fine += with_class[place]
                place += np.uintp(2)
            result[0, np.uintp(slots[column])] = entropy_from(coarse, total, of_total)
            result[1, np.uintp(slots[column])] = entropy_from(fine, total, of_total)


@helper
def _sum_pairs(
    cells: np.ndarray, lanes: int, also_together: bool, look_up: np.ndarray, of_pairs: np.ndarray,
    places: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    """Take the groups two by two, and sum both parts of `OF_PAIRS` for each bit into sums[2 * bit :]."""
    sums[:] = 0.0
    for bit in range(8):
        listed = 0
        for first in range(bit * LANES, len(cells), 2 * TILE_BITS):
            second = first + TILE_BITS if first + TILE_BITS < len(cells) else first
            is_whole = cells.itemsize == 4
            highest = list_places(cells, first, second, places, listed * LANES) if is_whole else SIDE
            if highest < SIDE:
                # Counts of 0 and 1 add nothing, and skewed data has many lines of them.
                listed += highest > 1
                continue
            for lane in range(lanes):
                a = cells[np.uintp(first + lane)]
                b = cells[np.uintp(second + lane)] * (second != first)
                place = np.uintp(2 * (8 * lane + bit))
                sums[place] += looked_up(a, look_up) + looked_up(b, look_up)
                if also_together:
                    sums[place + np.uintp(1)] += looked_up(a + b, look_up)
        for lane in range(0, lanes, 8):
            add_entries(sums, 2 * (8 * lane + bit), 16, of_pairs, places, lane, listed)
