"""Deal rows into hands: lists of 32 rows that are all of one group.

Each group has one open hand. Hands are used in the order in which they fill up, so their rows are seldom far back
in memory, however many groups there are.
"""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel

HAND = 32
BLOCK = 1024
START, STOP, GROUP, IS_FIRST, IS_LAST = range(5)
"""What is noted of a hand. A group's hands come in runs whose counts fit in a byte, each with a first and a last."""

_HANDS_PER_RUN = 255 // HAND


class Deck(NamedTuple):
    rows: np.ndarray
    """Room for all hands. A row is written as its number times a step."""
    ends: np.ndarray
    """Where in `rows` each group's next row goes."""
    closed: np.ndarray
    """The starts of the full hands, and then those of the free ones."""
    owners: np.ndarray
    in_run: np.ndarray
    notes: np.ndarray
    places: np.ndarray


@kernel
def new_deck(groups: int, most_rows: int) -> Deck:
    """Make a deck for dealing so many rows at a time."""
    most = most_rows // HAND + 2 * groups + 1
    starts = np.empty(groups + most, np.uint32)
    for hand in range(len(starts)):
        starts[hand] = hand * HAND
    return Deck(
        np.empty(len(starts) * HAND, np.uint32), starts[:groups], starts[groups:], np.empty(most, np.uint32),
        np.zeros(groups, np.uint32), np.empty((most, 5), np.int32), np.empty(BLOCK, np.uint32),
    )  # fmt: skip


@helper
def deal(
    deck: Deck, given: np.ndarray, label: np.ndarray, classes: int, top: int, bottom: int, step: int
) -> int:
    """Deal some rows to their (given, class) groups. Returns how many hands they have filled."""
    ends, closed, dealt = deck.ends, deck.closed, np.uintp(0)
    for first in range(top, bottom, BLOCK):
        places, levels, labels = deck.places[: min(BLOCK, bottom - first)], given[first:], label[first:]
        for row in range(len(places)):
            places[row] = np.uint32(levels[row]) * np.uint32(classes) + np.uint32(labels[row])
        for row in range(len(places)):
            group = places[row]
            places[row] = ends[group]
            end = np.uint32(places[row] + 1)
            if not end % HAND:
                end, closed[dealt], deck.owners[dealt] = closed[dealt], end - HAND, group
                dealt += np.uintp(1)
            ends[group] = end
        # In a loop of its own, because a store to an address that was just loaded would stall the next load.
        for row in range(len(places)):
            deck.rows[places[row]] = (first + row) * step
    return int(np.intp(dealt))


@helper
def note_hands(deck: Deck, dealt: int, is_final: bool, first_skipped: int, skipped: int, padding: int) -> int:
    """Note the full hands and, if no rows follow, the open ones, but for some groups'. Returns how many."""
    noted = 0
    for hand in range(dealt + len(deck.ends) * is_final):
        is_full = hand < dealt
        group = np.intp(deck.owners[hand]) if is_full else hand - dealt
        stop = np.intp(deck.closed[hand]) + HAND if is_full else np.intp(deck.ends[group])
        start = stop - HAND if is_full else stop - stop % HAND
        if (start < stop or deck.in_run[group]) and not 0 <= group - first_skipped < skipped:
            for place in range(stop, start + HAND):
                deck.rows[np.uintp(place)] = padding
            note, is_last = deck.notes[noted], not is_full or deck.in_run[group] + 1 == _HANDS_PER_RUN
            note[START], note[STOP], note[GROUP] = start, stop, group
            note[IS_FIRST], note[IS_LAST] = not deck.in_run[group], is_last
            deck.in_run[group] = 0 if is_last else deck.in_run[group] + 1
            noted += 1
    return noted
