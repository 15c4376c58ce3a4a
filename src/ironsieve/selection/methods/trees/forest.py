"""Predict classes with a tree, or with a random forest."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.selection.methods.trees.growing import LEAF, Grower, Tree
from ironsieve.selection.methods.trees.sorted_columns import SortedColumns
from ironsieve.table.duplicates import row_hashes
from ironsieve.table.features import Features

FOREST_TREES = 50
_BLOCK = 256
_LEVELS = 4
_COLUMN, _THRESHOLD, _CHILD = map(np.uintp, range(3))


Bootstraps = Iterable[tuple[int, np.ndarray]]
"""For each tree, its seed and how often each row was drawn."""
Draw = Callable[[int, int], Bootstraps]


def bootstraps(rows: int, seed: int) -> Bootstraps:
    """Draw the rows of each tree of a forest."""
    random = np.random.default_rng(seed)
    return [
        (
            int(random.integers(2**63)),
            np.bincount(random.integers(rows, size=rows), minlength=rows).astype(np.uint8),
        )
        for _ in range(FOREST_TREES)
    ]


class Forest(NamedTuple):
    """Trees whose votes are averaged. X is always a matrix of finite 32-bit floats."""

    trees: list[Tree]
    classes: int

    @staticmethod
    def at_random(
        X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, seed: int, draw: Draw = bootstraps
    ) -> "Forest":
        """Breiman's: each tree has a bootstrap of the rows, and each node the square root of the columns.

        Forests on the same rows can share their bootstraps, if `draw` remembers them.
        """
        drawn = draw(len(y), seed)
        if weights is None and (merged := _merged(X, y)):
            first, merged_into = merged
            X, y = X[first], y[first]
            drawn = ((own, np.bincount(merged_into, repeats).astype(np.int64)) for own, repeats in drawn)
        grower, tried = Grower(SortedColumns.of(X), y, weights, by_entropy=False), math.isqrt(X.shape[1])
        return Forest(
            [grower.grow(own, repeats=repeats, tried=tried) for own, repeats in drawn], grower.classes
        )

    @staticmethod
    def of_one_tree(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, seed: int) -> "Forest":
        """An entropy tree on all the rows and columns."""
        grower = Grower(SortedColumns.of(X), y, weights, by_entropy=True)
        return Forest([grower.grow(seed)], grower.classes)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """Find, for each row, the mean share of each class in the leaves that it reaches."""
        X, votes = np.ascontiguousarray(X), np.zeros((len(X), self.classes), np.float32)
        for tree in self.trees:
            _vote(tree.columns, tree.thresholds, tree.links, tree.classes, tree.shares, X, votes)
        return votes / len(self.trees)


def _merged(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Find the first of each set of equal rows, and each row's set, unless too few repeat to save time.

    A tree cannot tell equal rows from one that weighs as much, so it stays the same.
    """
    hashes = row_hashes(Features(len(X), X.shape[1], None, matrix=X)) + y.astype(np.uint64)
    _, first, merged_into = np.unique(hashes, return_index=True, return_inverse=True)
    return (first, merged_into) if len(first) < 0.7 * len(y) else None


@kernel
def _vote(
    columns: np.ndarray,
    thresholds: np.ndarray,
    links: np.ndarray,
    classes: np.ndarray,
    shares: np.ndarray,
    X: np.ndarray,
    votes: np.ndarray,
) -> None:
    """A block of rows goes down the tree a few levels at a time, which leaves the processor no branch to guess."""
    # A step reads one place in memory. A leaf leads to itself, since no value is at most NaN.
    steps = np.empty((len(columns), 3), np.uint32)
    for node in range(len(columns)):
        is_leaf = columns[node] == LEAF
        steps[node, _COLUMN] = max(columns[node], 0)
        steps[node, _THRESHOLD] = np.float32(np.nan if is_leaf else thresholds[node]).view(np.uint32)
        steps[node, _CHILD] = node if is_leaf else links[node, 0]
    flat = steps.ravel()
    nodes, moving = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for top in range(0, len(X), _BLOCK):
        block = X[top : top + _BLOCK]
        for row in range(len(block)):
            nodes[row], moving[row] = 0, row
        count = np.uintp(len(block))
        while count:
            kept = np.uintp(0)
            for place in range(count):
                own = moving[place]
                at = np.uintp(nodes[own])
                for _ in range(_LEVELS):
                    step = at * np.uintp(3)
                    threshold = np.uint32(flat[step + _THRESHOLD]).view(np.float32)
                    at = np.uintp(flat[step + _CHILD]) + np.uintp(
                        block[own, flat[step + _COLUMN]] <= threshold
                    )
                nodes[own], moving[kept] = at, own
                kept += np.uintp(flat[at * np.uintp(3) + _CHILD] != at)
            count = kept
        for row in range(len(block)):
            for listed in range(links[nodes[row], 0], links[nodes[row], 1]):
                votes[top + row, classes[listed]] += shares[listed]
