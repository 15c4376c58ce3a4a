"""Grow one tree, with exact thresholds, until its leaves are pure or their rows cannot be told apart."""

from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.weights import are_whole
from ironsieve.info.sums import n_log_n, n_log_n_of
from ironsieve.selection.methods.trees.sorted_columns import SortedColumns, have_one_value, row_of, value_of

LEAF = -1
_CLASS_BITS = 24
_MOST_WEIGHT = 2**30
_MOST_LOOKED_UP = 2**22
_MOST_WAITING = 64  # The lighter child is grown first, so each waiting node halves the weight.
_TIE = 1e-9


class Tree(NamedTuple):
    """The root is node 0.

    Attributes:
        columns: The column that each node splits on, or `LEAF`.
        thresholds: A row goes to a node's first child if its value is above this, and otherwise to the next node.
        links: Two numbers for each node: its first child or, for a leaf, where its classes start and stop.
        classes, shares: The classes in each leaf, with their shares of its weight.
        gains: By how much the splits on each column lower the weighted impurity.
    """

    columns: np.ndarray
    thresholds: np.ndarray
    links: np.ndarray
    classes: np.ndarray
    shares: np.ndarray
    gains: np.ndarray


class Grower:
    """Grows trees on one table. They split by Gini's impurity or, `by_entropy`, by information."""

    def __init__(
        self, table: SortedColumns, label: np.ndarray, weights: np.ndarray | None, by_entropy: bool
    ) -> None:
        self._table = table
        self._label = label.astype(np.int64)
        self._weights = np.ones(len(label), np.int64) if weights is None else _whole_numbers(weights)
        self.classes = int(label.max()) + 1
        looked_up = min(self._weights.sum() + 1, _MOST_LOOKED_UP, 16 * len(label)) if by_entropy else 0
        self._look_up = n_log_n_of(np.arange(float(looked_up)))

    def grow(
        self,
        seed: int,
        columns: Any = slice(None),
        repeats: np.ndarray | int = 1,
        tried: int | None = None,
        depth: int | None = None,
    ) -> Tree:
        """Grow a tree on some columns, which it numbers from 0, with each row counted `repeats` times.

        Each node takes the best split among `tried` of the columns that vary in it. The seed chooses those, and
        decides between equally good columns.
        """
        entries, spans, lowest = self._table
        members = (self._weights * repeats) << _CLASS_BITS | self._label
        limits = tried or len(spans), min(depth or len(members), len(members))
        spans, lowest = spans[columns], lowest[columns]
        return Tree(
            *_grow(entries, spans, lowest, members, self.classes, *limits, self._look_up, seed % 2**63)
        )


def _whole_numbers(weights: np.ndarray) -> np.ndarray:
    """Whole weights add up exactly, so purity is exact and the order of the rows does not matter."""
    if not are_whole(weights) or weights.max() > _MOST_WEIGHT:
        weights = np.ceil(weights.astype(np.float32) * (_MOST_WEIGHT / np.float32(weights.max())))
    return weights.astype(np.int64)


@kernel
def _grow(
    source: np.ndarray,
    spans: np.ndarray,
    lowest: np.ndarray,
    members: np.ndarray,
    classes: int,
    tried: int,
    most_depth: int,
    look_up: np.ndarray,
    seed: int,
) -> tuple:
    """`members` has each row's weight and class. An empty `look_up` asks for Gini's impurity."""
    rows, width, stored = len(members), len(spans), 0
    for column in range(width):
        stored += spans[column, 1] - spans[column, 0]
    entries, spare = np.empty(stored + 1, np.uint64), np.empty(rows + 1, np.uint64)
    is_above, moved = np.zeros(rows, np.uint8), np.zeros(classes, np.int64)
    columns, thresholds = np.empty(2 * rows, np.int32), np.zeros(2 * rows, np.float32)
    links, gains = np.empty((2 * rows, 2), np.uint32), np.zeros(width)
    leaf_classes, shares = np.empty(rows, np.uint32), np.empty(rows, np.float32)
    # Each waiting node has its class weights, and a run (column, start, stop) for each column that varies in it.
    class_weights = np.zeros((_MOST_WAITING, classes), np.int64)
    runs = np.empty((_MOST_WAITING, width, 3), np.int64)
    size, varying = _lay_root(source, spans, members, entries, class_weights[0], runs[0])
    waiting = [(0, 0, size, varying)]
    nodes, listed, random = 1, 0, np.uint64(seed)
    while len(waiting):
        node, depth, size, varying = waiting.pop()
        top = len(waiting)
        totals = class_weights[top]
        whole, present, terms = _sum_up(totals, look_up)
        if present < 2 or not varying or depth == most_depth:
            columns[node], links[node, 0] = LEAF, listed
            for own in range(classes):
                if totals[own]:
                    leaf_classes[listed], shares[listed] = own, totals[own] / whole
                    listed += 1
            links[node, 1] = listed
            continue

        best, chosen, cut = -np.inf, 0, 0
        for run in range(min(tried, varying)):
            random = _draw_run(runs[top], run, varying, random)
            start, stop = runs[top, run, 1], runs[top, run, 2]
            best, at = _better_cut(entries[start:stop], members, totals, whole, terms, best, moved, look_up)
            if at:
                chosen, cut = run, start + at
        column, start, stop = runs[top, chosen, 0], runs[top, chosen, 1], runs[top, chosen, 2]
        gain = best - (terms - n_log_n(float(whole)) if len(look_up) else terms / whole)
        gains[column] += gain if gain > _TIE * whole else 0.0
        upper, lower = value_of(entries[cut - 1]), value_of(entries[cut]) if cut < stop else lowest[column]
        middle = np.float32(upper / 2 + lower / 2)
        columns[node], thresholds[node], links[node, 0] = column, middle if middle < upper else lower, nodes

        weight_above = 0
        for entry in entries[start:cut]:
            own, weight = _class_and_weight(members[row_of(entry)])
            moved[own] += weight
            weight_above += weight
            is_above[row_of(entry)] = 1
        above_is_next = 2 * weight_above <= whole
        above, below = (top + 1, top) if above_is_next else (top, top + 1)
        for own in range(classes):
            class_weights[above, own], class_weights[below, own] = moved[own], totals[own] - moved[own]
            moved[own] = 0
        size_above, varying_above, varying_below = cut - start, 0, 0
        for run in range(varying if size > 2 else 0):
            own, first, last = runs[top, run, 0], runs[top, run, 1], runs[top, run, 2]
            border = first + _part(entries[first:last], is_above, spare)
            varying_above = _keep(entries, own, first, border, size_above, runs[above], varying_above)
            varying_below = _keep(entries, own, border, last, size - size_above, runs[below], varying_below)
        for entry in entries[start:cut]:
            is_above[row_of(entry)] = 0
        child_above = nodes, depth + 1, size_above, varying_above
        child_below = nodes + 1, depth + 1, size - size_above, varying_below
        waiting.append(child_below if above_is_next else child_above)
        waiting.append(child_above if above_is_next else child_below)
        nodes += 2
    return columns[:nodes], thresholds[:nodes], links[:nodes], leaf_classes[:listed], shares[:listed], gains


@helper
def _class_and_weight(member: int) -> tuple[Any, int]:
    return np.uint32(member & (2**_CLASS_BITS - 1)), member >> _CLASS_BITS


@helper
def _term(weight: int, look_up: np.ndarray, is_listed: bool) -> float:
    return look_up[np.uintp(weight)] if is_listed else n_log_n(float(weight))


@helper
def _sum_up(totals: np.ndarray, look_up: np.ndarray) -> tuple[int, int, float]:
    """A node's weight, its number of classes, and the sum over them of n log n or, for Gini's impurity, of n²."""
    whole, present, terms = 0, 0, 0.0
    for weight in totals:
        if weight:
            whole += weight
            present += 1
            terms += _term(weight, look_up, weight < len(look_up)) if len(look_up) else float(weight) * weight
    return whole, present, terms


@helper
def _lay_root(
    source: np.ndarray,
    spans: np.ndarray,
    members: np.ndarray,
    entries: np.ndarray,
    totals: np.ndarray,
    runs: np.ndarray,
) -> tuple[int, int]:
    """Copy the entries of the rows that have any weight. Return the number of those rows, and of the runs."""
    size = varying = stop = 0
    for member in members:
        own, weight = _class_and_weight(member)
        totals[own] += weight
        size += weight > 0
    for column in range(len(spans)):
        start = stop
        for entry in source[spans[column, 0] : spans[column, 1]]:
            entries[np.uintp(stop)] = entry
            stop += _class_and_weight(members[row_of(entry)])[1] > 0
        varying = _keep(entries, column, start, stop, size, runs, varying)
    return size, varying


@helper
def _keep(
    entries: np.ndarray, column: int, start: int, stop: int, size: int, runs: np.ndarray, count: int
) -> int:
    """Add a run to those of a node of `size` rows, if the column varies there. Return their new count."""
    if start == stop or (stop - start == size and have_one_value(entries[start], entries[stop - 1])):
        return count
    runs[count, 0], runs[count, 1], runs[count, 2] = column, start, stop
    return count + 1


@helper
def _draw_run(runs: np.ndarray, first: int, stop: int, random: Any) -> Any:
    """Swap a random one of these runs into the first place, and return the generator's next state."""
    random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    other = first + np.int64((random >> np.uint64(32)) * np.uint64(stop - first) >> np.uint64(32))
    for field in range(3):
        runs[first, field], runs[other, field] = runs[other, field], runs[first, field]
    return random


@helper
def _better_cut(
    run: np.ndarray,
    members: np.ndarray,
    totals: np.ndarray,
    whole: int,
    terms: float,
    best: float,
    moved: np.ndarray,
    look_up: np.ndarray,
) -> tuple[float, int]:
    """Find the best split of a run that beats `best`: its purity, and how many entries lie above it, or 0."""
    above, terms_above, terms_below, cut, bar = 0, 0.0, terms, 0, best + _TIE * whole
    for position in range(len(run)):
        own, weight = _class_and_weight(members[row_of(run[position])])
        before, left = moved[own], totals[own] - moved[own]
        moved[own] = before + weight
        above += weight
        if len(look_up):
            is_listed = whole < len(
                look_up
            )  # The same in every round, so the compiler makes a loop without calls.
            terms_above += _term(before + weight, look_up, is_listed) - _term(before, look_up, is_listed)
            terms_below += _term(left - weight, look_up, is_listed) - _term(left, look_up, is_listed)
            sides = _term(above, look_up, is_listed) + _term(whole - above, look_up, is_listed)
            purity = terms_above + terms_below - sides
        else:
            terms_above += float(weight) * (2 * before + weight)
            terms_below -= float(weight) * (2 * left - weight)
            purity = (terms_above * (whole - above) + terms_below * above) / (float(above) * (whole - above))
        if purity > bar and above < whole and _is_border(run, position):
            best, bar, cut = purity, purity + _TIE * whole, position + 1
    if len(run) < len(moved):
        for entry in run:
            moved[_class_and_weight(members[row_of(entry)])[0]] = 0
    else:
        for own in range(len(moved)):
            moved[own] = 0
    return best, cut


@helper
def _is_border(run: np.ndarray, position: int) -> bool:
    """Whether a threshold can part this entry from the next."""
    return position + 1 == len(run) or not have_one_value(run[position], run[position + 1])


@helper
def _part(run: np.ndarray, is_above: np.ndarray, spare: np.ndarray) -> Any:
    """Move the entries of the flagged rows to the front, with both parts still sorted. Return their number."""
    above = below = np.uintp(0)
    for entry in run:
        flag = np.uintp(is_above[row_of(entry)])
        run[above] = spare[below] = entry
        above += flag
        below += np.uintp(1) - flag
    rest = run[above:]
    for position in range(len(rest)):
        rest[position] = spare[position]
    return np.int64(above)
