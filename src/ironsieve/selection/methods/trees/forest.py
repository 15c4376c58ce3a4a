"""Predict classes with a tree, or with a random forest."""

import math
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.selection.methods.trees.growing import LEAF, Grower, Tree
from ironsieve.selection.methods.trees.sorted_columns import SortedColumns

FOREST_TREES = 50
_BLOCK = 256


class Forest(NamedTuple):
    """Trees whose votes are averaged. X is always a matrix of finite 32-bit floats."""

    trees: list[Tree]
    classes: int

    @staticmethod
    def at_random(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, seed: int) -> "Forest":
        """Breiman's: each tree has a bootstrap of the rows, and each node the square root of the columns."""
        grower, random = (
            Grower(SortedColumns.of(X), y, weights, by_entropy=False),
            np.random.default_rng(seed),
        )
        trees = [
            grower.grow(
                int(random.integers(2**63)),
                repeats=np.bincount(random.integers(len(y), size=len(y)), minlength=len(y)),
                tried=math.isqrt(X.shape[1]),
            )
            for _ in range(FOREST_TREES)
        ]
        return Forest(trees, grower.classes)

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
    """A block of rows goes down the tree level by level, which leaves the processor no branch to guess."""
    nodes, moving = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for top in range(0, len(X), _BLOCK):
        block = X[top : top + _BLOCK]
        for row in range(len(block)):
            nodes[row], moving[row] = 0, row
        count = np.uintp(len(block) * (columns[0] != LEAF))
        while count:
            kept = np.uintp(0)
            for row in moving[:count]:
                node = nodes[row]
                child = np.uint32(links[node, 0] + (block[row, np.uint32(columns[node])] <= thresholds[node]))
                nodes[row], moving[kept] = child, row
                kept += np.uintp(columns[child] != LEAF)
            count = kept
        for row in range(len(block)):
            for place in range(links[nodes[row], 0], links[nodes[row], 1]):
                votes[top + row, classes[place]] += shares[place]
