"""Grow boosted trees, and predict with them.

A tree is the column that each node asks, the node to which each of that column's codes leads, and each leaf's
step. Node 0 only leads to the root, and leaf i has the number `LEAF` + i.
"""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.heldout.boosting.losses import fill_slopes, lanes_for
from ironsieve.heldout.boosting.quads import single
from ironsieve.heldout.boosting.splits import (
    NOTHING,
    PENALTY,
    best_split,
    fill_histogram,
    is_above,
    sum_levels,
    worth,
)

LEAF = 128
_LONGEST_STEP = single(3)
"""Newton's step for a rare class overshoots by far."""


class Growth(NamedTuple):
    """How a model is continued.

    Attributes:
        trees: How many trees are added.
        leaves: The most leaves of each, up to 128.
        rate: The share of each Newton step that is taken.
        caution: A split must gain this many times what chance would.
        memory: The share of what the model had learned that it keeps before the trees are added.
    """

    trees: int
    leaves: int
    rate: float
    caution: float = 1.0
    memory: float = 1.0


@helper
def _partition(
    rows: np.ndarray, codes: np.ndarray, column: int, goes_left: np.ndarray, spare: np.ndarray
) -> int:
    """Move the rows that go left to the front, keeping their order, and count them."""
    left, right = np.uintp(0), np.uintp(0)
    for row in rows:
        side = np.uintp(goes_left[codes[row, np.uintp(column)]])
        rows[left] = row
        spare[right] = row
        left += side
        right += np.uintp(1) - side
    for place in range(right):
        rows[left + np.uintp(place)] = spare[place]
    return int(np.intp(left))


@helper
def _step(
    total: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    rate: float,
    limit: float,
    step: np.ndarray,
) -> None:
    """What a leaf adds to the margins of its rows. The histograms hold only the sum of the outputs' curvatures."""
    outputs = shares.shape[1]
    for output in range(outputs):
        step[output] = max(total[0], NOTHING) if outputs == 1 else NOTHING
    for row in members[: len(members) * (outputs > 1)]:
        for output in range(outputs):
            step[output] += weights[row] * shares[row, output] * (single(1) - shares[row, output])
    for output in range(outputs):
        step[output] = min(max(rate * total[output + 1] / (step[output] + PENALTY), -limit), limit)


@helper
def _lead(
    above: np.ndarray, node: np.ndarray, goes_left: np.ndarray, left_is_new: bool, split: int, new: int
) -> None:
    """Put the node `new` in the place of the leaf that is split, and lead from it to that leaf and the new one."""
    old_leaf, new_leaf, new_node = np.uint8(LEAF + split), np.uint8(LEAF + new), np.uint8(new)
    for level in range(len(node)):
        above[level] = new_node if above[level] == old_leaf else above[level]
    for level in range(len(node)):
        node[level] = new_leaf if goes_left[level] == np.uint8(left_is_new) else old_leaf


@kernel
def grow(
    codes: np.ndarray,
    starts: np.ndarray,
    named: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    regression: bool,
    margins: np.ndarray,
    growth: Growth,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Add trees to `margins`, best leaf first. Return each row's leaf in the last one, and then the trees.

    Only the first rows, one for each of `weights`, are learned from. The others go down each tree as it grows.
    """
    (count, width), training, outputs = codes.shape, len(weights), margins.shape[1]
    lanes, leaves = lanes_for(outputs), growth.leaves
    limit = single(np.inf) if regression else _LONGEST_STEP
    slopes = np.empty((training, lanes), np.float32)
    shares = np.empty((training, outputs), np.float32)
    histograms = np.empty((leaves, starts[width] * lanes), np.float32)
    totals = np.empty((leaves, lanes), np.float32)
    scratch = np.empty(lanes, np.float32)
    gains = np.empty(leaves, np.float32)
    choices = np.empty((leaves, 2), np.int64)  # The column and the rule of each leaf's best split.
    # Where in `order` each leaf's training rows start and stop, and then its other rows.
    spans = np.empty((leaves, 4), np.int64)
    order = np.empty(count, np.uint32)
    spare = np.empty(count, np.uint32)
    goes_left = np.empty(256, np.uint8)
    leaf_of = np.empty(count, np.uint8)
    asks = np.empty((growth.trees, leaves), np.uint32)
    leads = np.empty((growth.trees, leaves, 256), np.uint8)
    steps = np.empty((growth.trees, leaves, outputs), np.float32)
    above = np.empty(leaves, np.int64)  # The node that leads to each leaf.
    for tree in range(growth.trees):
        above[0], leads[tree, 0, 0] = 0, LEAF
        chance_gain = growth.caution * fill_slopes(margins, target, weights, regression, shares, slopes)
        for row in range(count):
            order[row] = row
        spans[0, 0], spans[0, 1], spans[0, 2], spans[0, 3] = 0, training, training, count
        fill_histogram(codes, starts, slopes, order[:training], histograms[0])
        grown, parent = 1, 0
        while True:
            for child in range(min(grown, 2)):
                leaf = grown - 1 if child else parent
                histogram, total, best = histograms[leaf], totals[leaf], NOTHING
                sum_levels(histogram, starts[1], total)
                for column in range(width if grown < leaves and total[0] > PENALTY / 2 else 0):
                    value, rule = best_split(histogram, starts, named, column, outputs, total, scratch)
                    if value > best:
                        best, choices[leaf, 0], choices[leaf, 1] = value, column, rule
                gains[leaf] = best - worth(total) if best > 0 else -np.inf
            for leaf in range(grown):
                if gains[leaf] > gains[parent]:
                    parent = leaf
            # The root is split even for no gain, or columns that tell only together would never be learned.
            if grown == leaves or not gains[parent] > (chance_gain if grown > 1 else -np.inf):
                break
            column, rule, histogram = choices[parent, 0], choices[parent, 1], histograms[parent]
            for level in range(starts[column + 1] - starts[column]):
                place = (starts[column] + level) * lanes
                goes_left[level] = (
                    is_above(histogram, place, rule, totals[parent]) if named[column] else level <= rule
                )
            # The new leaf takes the smaller side, so that the larger side's histogram is a mere difference.
            left_is_smaller = False
            for part in range(0, 4, 2):
                start, stop = spans[parent, part], spans[parent, part + 1]
                middle = start + _partition(order[start:stop], codes, column, goes_left, spare)
                if part == 0:
                    left_is_smaller = middle - start < stop - middle
                left, right = (grown, parent) if left_is_smaller else (parent, grown)
                spans[left, part], spans[left, part + 1] = start, middle
                spans[right, part], spans[right, part + 1] = middle, stop
            _lead(leads[tree, above[parent]], leads[tree, grown], goes_left, left_is_smaller, parent, grown)
            asks[tree, grown], above[parent], above[grown] = column, grown, grown
            smaller = histograms[grown]
            fill_histogram(codes, starts, slopes, order[spans[grown, 0] : spans[grown, 1]], smaller)
            for cell in range(len(histogram)):
                histogram[cell] -= smaller[cell]
            grown += 1
        for leaf in range(grown):
            members = order[spans[leaf, 0] : spans[leaf, 1]]
            _step(totals[leaf], members, weights, shares, single(growth.rate), limit, scratch)
            for output in range(outputs):
                steps[tree, leaf, output] = scratch[output]
            for part in range(0, 4, 2):
                for row in order[spans[leaf, part] : spans[leaf, part + 1]]:
                    leaf_of[row] = leaf
                    if outputs == 1:
                        margins[row, 0] += scratch[0]
                    else:
                        for output in range(outputs):
                            margins[row, output] += scratch[output]
    return leaf_of, asks, leads, steps


@kernel
def add_margins(
    codes: np.ndarray, asks: np.ndarray, leads: np.ndarray, steps: np.ndarray, margins: np.ndarray
) -> None:
    """Add what the trees say to each row's margins."""
    for row in range(len(codes)):
        for tree in range(len(asks)):
            node = leads[tree, 0, 0]
            while node < LEAF:
                node = leads[tree, node, codes[row, asks[tree, node]]]
            for output in range(margins.shape[1]):
                margins[row, output] += steps[tree, node - LEAF, output]
