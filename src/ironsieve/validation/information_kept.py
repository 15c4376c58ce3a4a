"""How much of what there is to know about each class some columns hold."""

from collections.abc import Hashable, Sequence
from itertools import accumulate

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.counting.partition import Partition
from ironsieve.info.entropies import Sample

_MOST_COLUMNS = 100


def information_kept(sample: Sample, columns: Sequence[int], classes: Factor) -> dict[Hashable, float]:
    """For each class against the rest, the share of its entropy that the columns' blocks explain.

    Plain counts would credit any columns that leave each row alone in its block. So each row is predicted from
    the other rows of its block, and the best of the first 1, 2, ... columns is taken: more cannot hold less.
    """
    kinds = classes.partition
    weights = np.ones(len(kinds.codes)) if sample.row_weights is None else sample.row_weights
    totals = kinds.sizes(weights)
    priors = totals / totals.sum()
    if len(totals) < 2:
        return {}
    unaided = -(totals * np.log(priors) + (totals.sum() - totals) * np.log1p(-priors))
    least = unaided
    for blocks in accumulate(map(sample.codes.column, columns[:_MOST_COLUMNS]), Partition.join):
        least = np.minimum(least, _surprise(blocks, kinds, weights, priors))
        if blocks.levels == len(weights) and blocks.sizes().all():
            break
    return dict(zip([*classes.values.tolist(), None], (1 - least / unaided).tolist(), strict=False))


def _surprise(blocks: Partition, kinds: Partition, weights: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Find the log loss of each class against the rest. The prior counts as one row of every block."""

    def loss(count: np.ndarray, size: np.ndarray, prior: np.ndarray) -> np.ndarray:
        return -count * np.log((np.maximum(count - 1, 0) + prior) / np.maximum(size, 1))

    # Most blocks lack most classes, and then cost only by their size. The cells that hold rows correct that.
    sizes = blocks.sizes(weights)
    distinct, repeats = np.unique(sizes, return_counts=True)
    if_absent = np.array([repeats @ loss(distinct, distinct, 1 - prior) for prior in priors])
    cells = blocks.join(kinds)
    members = np.empty(cells.levels, np.intp)
    members[cells.codes] = np.arange(len(weights))
    inside, size, kind = cells.sizes(weights), sizes[blocks.codes[members]], kinds.codes[members]
    prior = priors[kind]
    more = loss(inside, size, prior) + loss(size - inside, size, 1 - prior) - loss(size, size, 1 - prior)
    return if_absent + np.bincount(kind, more, kinds.levels)
