"""Grow one tree, with exact thresholds, until its leaves are pure or their rows cannot be told apart."""

from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.weights import are_whole
from ironsieve.info.sums import n_log_n, n_log_n_of
from ironsieve.selection.methods.trees.cuts import (
    CLASS_BITS,
    TIE,
    better_cut,
    better_cut_of_two,
    class_and_weight,
    sum_up,
)
from ironsieve.selection.methods.trees.sorted_columns import SortedColumns, have_one_value, row_of, value_of

LEAF = -1
_MOST_WEIGHT = 2**30
_MOST_LOOKED_UP = 2**22
_MOST_WAITING = 64  # The lighter child is grown first, so each waiting node halves the weight.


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
        members = (self._weights * repeats) << CLASS_BITS | self._label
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
    is_few, moved = np.zeros(rows, np.uint8), np.zeros(classes, np.int64)
    columns, thresholds = np.empty(2 * rows, np.int32), np.zeros(2 * rows, np.float32)
    links, gains = np.empty((2 * rows, 2), np.uint32), np.zeros(width)
    leaf_classes, shares = np.empty(rows, np.uint32), np.empty(rows, np.float32)
    # Each waiting node has its classes, their weights, and a run (column, start, stop) for each column that varies.
    present = np.empty((_MOST_WAITING, classes), np.uint32)
    class_weights = np.zeros((_MOST_WAITING, classes), np.int64)
    runs = np.empty((_MOST_WAITING, width, 3), np.int64)
    size, varying, kinds = _lay_root(source, spans, members, entries, class_weights[0], present[0], runs[0])
    waiting = [(0, 0, size, varying, kinds)]
    nodes, listed, random = 1, 0, np.uint64(seed)
    while len(waiting):
        node, depth, size, varying, kinds = waiting.pop()
        top = len(waiting)
        totals, own_classes = class_weights[top], present[top, :kinds]
        whole, terms = sum_up(totals, own_classes, look_up)
        if kinds < 2 or not varying or depth == most_depth:
            columns[node], links[node, 0] = LEAF, listed
            for own in own_classes:
                leaf_classes[listed], shares[listed] = own, totals[own] / whole
                listed += 1
            links[node, 1] = listed
            continue

        best, chosen, cut = -np.inf, 0, 0
        for run in range(min(tried, varying)):
            random = _draw_run(runs[top], run, varying, random)
            start, stop = runs[top, run, 1], runs[top, run, 2]
            if kinds == 2 and not len(look_up):
                first = own_classes[0]
                best, at = better_cut_of_two(
                    entries[start:stop], members, first, totals[first], whole, terms, best
                )
            else:
                best, at = better_cut(
                    entries[start:stop], members, totals, whole, terms, best, moved, look_up
                )
                for own in own_classes:
                    moved[own] = 0
            if at:
                chosen, cut = run, start + at
        column, start, stop = runs[top, chosen, 0], runs[top, chosen, 1], runs[top, chosen, 2]
        gain = best - (terms - n_log_n(float(whole)) if len(look_up) else terms / whole)
        gains[column] += gain if gain > TIE * whole else 0.0
        upper, lower = value_of(entries[cut - 1]), value_of(entries[cut]) if cut < stop else lowest[column]
        middle = np.float32(upper / 2 + lower / 2)
        columns[node], thresholds[node], links[node, 0] = column, middle if middle < upper else lower, nodes

        # Most cuts take a few rows off one end, so only the smaller side is visited, if the run has all its rows.
        size_above = cut - start
        few_are_above = 2 * size_above <= size or stop - start < size
        few = entries[start:cut] if few_are_above else entries[cut:stop]
        weight_of_few = 0
        for entry in few:
            own, weight = class_and_weight(members[row_of(entry)])
            moved[own] += weight
            weight_of_few += weight
            is_few[row_of(entry)] = 1
        few_are_next = 2 * weight_of_few < whole + few_are_above
        of_few, of_rest = (top + 1, top) if few_are_next else (top, top + 1)
        kinds_few = kinds_rest = 0
        for own in own_classes:
            class_weights[of_few, own], class_weights[of_rest, own] = moved[own], totals[own] - moved[own]
            moved[own] = 0
            present[of_few, kinds_few] = present[of_rest, kinds_rest] = own
            kinds_few += class_weights[of_few, own] > 0
            kinds_rest += class_weights[of_rest, own] > 0
        varying_few = varying_rest = 0
        for run in range(varying if max(kinds_few, kinds_rest) > 1 else 0):
            own, first, last = runs[top, run, 0], runs[top, run, 1], runs[top, run, 2]
            few_are_first = run == chosen and few_are_above
            border = (
                cut if run == chosen else first + _part(entries[first:last], is_few, spare, kinds_few > 1)
            )
            if kinds_few > 1:
                start, stop = (first, border) if few_are_first else (border, last)
                varying_few = _keep(entries, own, start, stop, len(few), runs[of_few], varying_few)
            start, stop = (border, last) if few_are_first else (first, border)
            varying_rest = _keep(entries, own, start, stop, size - len(few), runs[of_rest], varying_rest)
        for entry in few:
            is_few[row_of(entry)] = 0
        child_few = nodes + (not few_are_above), depth + 1, len(few), varying_few, kinds_few
        child_rest = nodes + few_are_above, depth + 1, size - len(few), varying_rest, kinds_rest
        waiting.append(child_rest if few_are_next else child_few)
        waiting.append(child_few if few_are_next else child_rest)
        nodes += 2
    return columns[:nodes], thresholds[:nodes], links[:nodes], leaf_classes[:listed], shares[:listed], gains


@helper
def _lay_root(
    source: np.ndarray,
    spans: np.ndarray,
    members: np.ndarray,
    entries: np.ndarray,
    totals: np.ndarray,
    present: np.ndarray,
    runs: np.ndarray,
) -> tuple[int, int, int]:
    """Copy the entries of the rows that have any weight. Count those rows, the runs and the classes."""
    size = varying = stop = kinds = 0
    for member in members:
        own, weight = class_and_weight(member)
        totals[own] += weight
        size += weight > 0
    for column in range(len(spans)):
        start = stop
        for entry in source[spans[column, 0] : spans[column, 1]]:
            entries[np.uintp(stop)] = entry
            stop += class_and_weight(members[row_of(entry)])[1] > 0
        varying = _keep(entries, column, start, stop, size, runs, varying)
    for own in range(len(totals)):
        present[kinds] = own
        kinds += totals[own] > 0
    return size, varying, kinds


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
def _part(run: np.ndarray, is_few: np.ndarray, spare: np.ndarray, keep_few: bool) -> Any:
    """Move the entries of the rows without a flag to the front, and count them. Both parts stay sorted.

    The flagged ones follow them only if `keep_few`: a leaf needs no entries.
    """
    rest = few = np.uintp(0)
    if not keep_few:
        for position in range(np.uintp(len(run))):
            entry = run[rest] = run[position]
            rest += np.uintp(1) - np.uintp(is_few[row_of(entry)])
        return np.int64(rest)
    for position in range(np.uintp(len(run))):
        entry = run[position]
        flag = np.uintp(is_few[row_of(entry)])
        run[rest] = spare[few] = entry
        few += flag
        rest += np.uintp(1) - flag
    for position in range(few):
        run[rest + position] = spare[position]
    return np.int64(rest)
