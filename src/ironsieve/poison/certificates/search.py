"""Search the sets that the greedy loop can reach when each score is known only to lie in an interval.

A candidate can be picked unless another, the judge, is sure to beat it. The search is over sets, not orders: near
ties swap the order at once, but seldom change the set.
"""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel

SAFE, REACHED, TOO_MANY = -1, -2, -3
_MOST_JUDGES = 16


class Terms(NamedTuple):
    """Intervals by (row, candidate). Row 0 is the relevance, and each further row one selected column's term."""

    low: np.ndarray
    high: np.ndarray
    copies: np.ndarray
    """Whether the candidate may be set aside as a copy of the row's column."""
    row_of: np.ndarray
    """Each candidate's row, or 0 if it has none yet."""
    gaps: np.ndarray
    """For minima: the least by which the part that one row's candidates share exceeds that of another row."""
    shared: np.ndarray
    """For minima: roughly that part. It only steers the search."""


class Rules(NamedTuple):
    """How the greedy loop picks."""

    k: int
    forced: np.ndarray
    is_min: bool
    is_mean: bool
    with_relevance: bool
    may_judge: np.ndarray
    """The candidates that are sure not to be constant."""
    surely_first: np.ndarray
    """Those that, after the first pick, are sure not to wait for others."""
    possibly_first: np.ndarray
    first_margin: float
    """How far a judge must be ahead for the first pick."""
    margin: float


@kernel
def search(terms: Terms, rules: Rules, target: int, most_sets: int) -> tuple[int, int]:
    """Look, depth first, for k picks without the target. Also returns how many sets were seen.

    The outcome is SAFE, REACHED, TOO_MANY, or a candidate whose row is needed to go on.
    """
    width = len(terms.row_of)
    path, nodes = np.zeros(rules.k + 1, np.int64), np.zeros(rules.k + 1, np.int64)
    is_in, sums = np.zeros(width, np.bool_), np.empty((rules.k + 1, 2, width))
    promise = np.empty((rules.k + 1, width))
    for f in range(width):
        sums[0, 0, f] = sums[0, 1, f] = 0.0
    # Each set that was seen is a node: (its parent, its last column, its hash). Node 0 is the empty set.
    seen, slots, count = (
        np.empty((most_sets + rules.k + 2, 3), np.int64),
        np.zeros(2 * most_sets + 7, np.int32),
        1,
    )
    seen[0, 2] = size = 0
    is_new = True
    while size >= len(rules.forced) or is_new:
        if size < len(rules.forced):
            column = rules.forced[size]
        else:
            if is_new:
                _judge(terms, rules, path[:size], is_in, sums[size], promise[size])
                promise[size, target] = np.nan
            column = _take_best(promise[size])
            if column < 0:
                size, is_new = size - 1, False
                is_in[path[size]] = False
                continue
            if size + 1 >= rules.k:
                return REACHED, count
        if not terms.row_of[column]:
            return column, count
        if count >= most_sets:
            return TOO_MANY, count
        is_in[column] = True
        is_new = _note(seen, slots, count, nodes[size], column, is_in, size + 1)
        if not is_new:
            is_in[column] = False
            continue
        row = terms.row_of[column]
        for f in range(width):
            sums[size + 1, 0, f] = sums[size, 0, f] + terms.low[row, f]
            sums[size + 1, 1, f] = sums[size, 1, f] + terms.high[row, f]
        path[size], nodes[size + 1] = column, count
        size, count = size + 1, count + 1
    return SAFE, count


@helper
def _take_best(promise: np.ndarray) -> int:
    """Find the largest entry that is not NaN, if there is one, and strike it out."""
    best, highest = -1, -np.inf
    for f in range(len(promise)):
        if promise[f] >= highest:
            best, highest = f, promise[f]
    if best >= 0:
        promise[best] = np.nan
    return best


@helper
def _note(
    seen: np.ndarray, slots: np.ndarray, count: int, parent: int, column: int, is_in: np.ndarray, size: int
) -> bool:
    """Enter a set in the hash table, unless it is there. Sets with equal hashes are compared column by column."""
    mixed = (column + 1) * 0x2545F4914F6CDD1D
    key = seen[parent, 2] ^ (((mixed ^ (mixed >> 29)) * 0x1CE4E5B9BF58476D >> 8) & (2**55 - 1))
    slot = key % len(slots)
    while slots[slot]:
        node, shared = np.int64(slots[slot]), 0
        if seen[node, 2] == key:
            while node and is_in[seen[node, 1]]:
                node, shared = seen[node, 0], shared + 1
            if not node and shared == size:
                return False
        slot = (slot + 1) % len(slots)
    slots[slot] = count
    seen[count, 0], seen[count, 1], seen[count, 2] = parent, column, key
    return True


@kernel
def _judge(
    terms: Terms, rules: Rules, path: np.ndarray, is_in: np.ndarray, sums: np.ndarray, promise: np.ndarray
) -> None:
    """Guess at the score of each column that can be picked after these, and give NaN to the rest."""
    width, size = len(is_in), len(path)
    is_min = rules.is_min and size > 0
    # A score is the least of some parts: one for a sum, and one for each term of a minimum.
    parts = size + int(rules.with_relevance) if is_min else 1
    work = np.empty((2 * parts + 1, width))
    low, high, floors = work[:parts], work[parts : 2 * parts], work[2 * parts]
    if is_min:
        _parts_of_minima(terms, path, low, high, promise)
    else:
        scale, with_relevance = 1 / size if rules.is_mean and size else 1.0, rules.with_relevance or not size
        for f in range(width):
            low[0, f] = scale * sums[0, f] + (terms.low[0, f] if with_relevance else 0.0)
            high[0, f] = promise[f] = scale * sums[1, f] + (terms.high[0, f] if with_relevance else 0.0)
    margin = rules.margin if size else rules.first_margin

    # A column that is not plausible waits for all that are, so only without those can it beat its like.
    for tier in range(2):
        among_first = tier == 0
        for f in range(width):
            may_judge = (
                rules.may_judge[f] and not is_in[f] and (rules.surely_first[f] or not (among_first and size))
            )
            floors[f] = (promise[f] if is_min else low[0, f]) if may_judge else np.nan
        judges = 0
        while judges < (_MOST_JUDGES if is_min else 1):
            judge = _take_best(floors)
            if judge < 0:
                break
            # A copy of an open column may judge, since its original ties with it.
            is_there = True
            for s in path:
                is_there &= not terms.copies[terms.row_of[s], judge]
            judges += is_there
            for f in range(width if is_there else 0):
                is_beaten = among_first or not rules.possibly_first[f]
                for part in range(parts):
                    is_beaten &= low[part, judge] > high[part, f] + margin
                if is_beaten or (among_first and size > 0 and not rules.possibly_first[f]):
                    promise[f] = np.nan
        if judges:
            break
    for s in path:
        promise[s] = np.nan


@helper
def _parts_of_minima(
    terms: Terms, path: np.ndarray, low: np.ndarray, high: np.ndarray, least: np.ndarray
) -> None:
    """A judge beats f if each of its terms is above one of f's. Shared parts cancel only within a row."""
    for f in range(len(least)):
        least[f] = np.inf
    for part in range(len(low)):
        row = terms.row_of[path[part]] if part < len(path) else 0
        for f in range(len(least)):
            low[part, f], high[part, f] = terms.low[row, f], np.inf
            least[f] = min(least[f], low[part, f] + terms.shared[row])
        for other_part in range(len(low)):
            other = terms.row_of[path[other_part]] if other_part < len(path) else 0
            for f in range(len(least)):
                high[part, f] = min(high[part, f], terms.high[other, f] - terms.gaps[row, other])
