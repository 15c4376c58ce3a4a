"""Sample the rows of a large fold, so that the time of a validation stops growing with the table."""

from typing import NamedTuple

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.heldout.folds import stratified_draw

_RARE_SHARE = 0.01


class Rows(NamedTuple):
    """The positions of some rows, and their weights."""

    positions: np.ndarray
    weights: np.ndarray | None

    def thinned(self, families: Partition, most: int, seed: int) -> "Rows":
        """Keep at most so many. Rare families stay whole, and the rows of the others weigh for those left out."""
        count = len(self.positions)
        if count <= most:
            return self
        codes = families.codes[self.positions]
        kept = stratified_draw(codes, _quotas(np.bincount(codes), most), np.random.default_rng(seed))
        weights = np.ones(count) if self.weights is None else self.weights
        totals, kept_totals = np.bincount(codes, weights), np.bincount(codes[kept], weights[kept])
        return Rows(self.positions[kept], weights[kept] * totals[codes[kept]] / kept_totals[codes[kept]])


def _quotas(sizes: np.ndarray, total: int) -> np.ndarray:
    """Give each family a few rows, and share the rest in proportion.

    Equal quotas would shift what a forest predicts, whatever the weights, since its leaves are pure.
    """
    few = np.minimum(sizes, max(1, min(int(_RARE_SHARE * total), total // (2 * len(sizes)))))
    return few + (sizes - few) * max(0, total - few.sum()) // max(1, (sizes - few).sum())
