"""Count rows of bits: deal the rows into hands of one (given, class) group each, and add up each hand's bits."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.counting.simd.bit_rows import TILE_BITS, WORD
from ironsieve.counting.simd.hands import (
    BLOCK,
    GROUP,
    HAND,
    IS_FIRST,
    IS_LAST,
    START,
    STOP,
    deal,
    new_deck,
    note_hands,
)
from ironsieve.counting.simd.tally import add_16_rows, load_planes, no_counts, spill, store_planes
from ironsieve.counting.simd.vectors import LANES, prefetch

MOST_GROUPS = 2048
_STRETCH = 32 * BLOCK  # Rows that are dealt at a time, and then added for every tile.


@dataclass
class Lanes:
    """Some tiles of `BitRows`. Tile t holds the columns firsts[t] : firsts[t + 1] of `levels` and `slots`."""

    tiles: slice
    bits: np.ndarray
    firsts: np.ndarray
    levels: np.ndarray
    slots: np.ndarray

    def count(self, given: Partition, label: Partition, start: int, stop: int, skipped: int) -> np.ndarray:
        """Count these rows by (tile, given level, class, `_cell_of` a bit), but for those at one given level."""
        return _count(self.bits, *given, *label, start, stop, skipped)

    def unpack(self, counts: np.ndarray, starts: np.ndarray, table: np.ndarray) -> None:
        """Add counts to a table by (group, level of every column in turn), where each slot has its start."""
        _unpack(counts, self.firsts, self.levels, self.slots, starts, table)


@helper
def _cell_of(bit: int) -> np.uintp:
    return np.uintp(bit) % np.uintp(8) * np.uintp(LANES) + np.uintp(bit) // np.uintp(8)


@kernel
def _count(
    bits: np.ndarray, given: np.ndarray, given_levels: int, label: np.ndarray, classes: int,
    start: int, stop: int, skipped: int,
) -> np.ndarray:  # fmt: skip
    tiles, rows, width = bits.shape
    groups = given_levels * classes
    table = np.zeros(tiles * groups * TILE_BITS + 16, np.uint32)
    table = table[-table.ctypes.data % np.uintp(64) // np.uintp(4) :][: tiles * groups * TILE_BITS]
    # With one tile, short stretches let the memory deliver rows while the next ones are dealt.
    stretch = max(1, min(stop - start, _STRETCH if tiles > 1 else BLOCK))
    deck = new_deck(groups, stretch)
    # Planes wait here between a group's hands, since spilling them costs as much as adding a hand.
    step = groups * TILE_BITS * (stop - start > stretch)
    waiting = np.empty((tiles - 1) * step + groups * TILE_BITS, np.uint8)
    fetched = 0
    for top in range(start, stop, stretch):
        bottom = min(top + stretch, stop)
        dealt = deal(deck, given, label, classes, top, bottom, width // WORD)
        kept = note_hands(deck, dealt, bottom == stop, skipped * classes, classes, (rows - 1) * width // WORD)
        # Rows are added in no order that the hardware can foresee, so they are fetched by hand, in order.
        pace = (dealt + kept // 2) // kept if 5 * kept > dealt else 0
        for tile in range(tiles):
            origin = tile * rows * width
            following = origin + (rows - bottom + top) * width if tile + 1 < tiles else 0
            fetched = (
                top + min(bottom - top, BLOCK + groups * HAND // 2) if tiles > 1 else max(fetched, bottom)
            )
            for hand in range(kept):
                note = deck.notes[hand]
                own = note[GROUP] * TILE_BITS
                planes = no_counts() if note[IS_FIRST] else load_planes(waiting, tile * step + own)
                for first in range(note[START], note[STOP], 16):
                    for _ in range(pace):
                        upcoming = (origin if fetched < bottom else following) + fetched * width
                        prefetch(bits, upcoming, LANES)
                        prefetch(bits, upcoming + 8 * LANES, LANES)
                        fetched += 16
                    planes = add_16_rows(planes, bits, origin, deck.rows, first)
                if note[IS_LAST]:
                    spill(table, tile * groups * TILE_BITS + own, planes)
                else:
                    store_planes(waiting, tile * step + own, planes)
    return table.reshape(tiles, given_levels, classes, TILE_BITS)


@kernel
def level_to_skip(given: np.ndarray, levels: int) -> int:
    """Find a level that holds a good share of the rows, by a sample, or else -1. Any answer counts rightly."""
    sizes, step = np.zeros(levels, np.int64), len(given) // 64 + 1
    commonest = 0
    for row in range(0, len(given), step):
        sizes[given[row]] += 1
        commonest = given[row] if sizes[given[row]] > sizes[commonest] else commonest
    return commonest if 4 * sizes[commonest] * step > len(given) else -1


@kernel
def fill_in_skipped(counts: np.ndarray, skipped: int, totals: np.ndarray) -> None:
    """The rows at the skipped level are all the rows, by (tile, class, cell), less the others."""
    tiles, levels, classes, _ = counts.shape
    for tile in range(tiles):
        for own in range(totals.shape[1]):
            target, source = counts[tile, skipped, own % classes], totals[tile, own]
            for cell in range(len(target)):
                target[cell] += source[cell]
        for group in range(levels * classes):
            target, source = (
                counts[tile, skipped, group % classes],
                counts[tile, group // classes, group % classes],
            )
            for cell in range(len(target) * (group // classes != skipped)):
                target[cell] -= source[cell]


@kernel
def _unpack(
    counts: np.ndarray, firsts: np.ndarray, levels: np.ndarray, slots: np.ndarray, starts: np.ndarray,
    table: np.ndarray,
) -> None:  # fmt: skip
    classes = counts.shape[2]
    for tile in range(len(counts)):
        for group in range(len(table)):
            source, bit = counts[tile, group // classes, group % classes], 0
            for column in range(firsts[tile], firsts[tile + 1]):
                target = table[group, starts[slots[column]] :]
                for level in range(levels[column]):
                    target[level] += source[_cell_of(bit + level)]
                bit += levels[column]
