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
    return dict(zip([*classes.values.tolist(), None], (1 - least / unaided).tolist(), strict=False))


def _surprise(blocks: Partition, kinds: Partition, weights: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The log loss of each class. The prior counts as one row of every block."""
    sizes, losses = blocks.sizes(weights), np.empty(kinds.levels)
    for kind, prior in enumerate(priors):
        members = kinds.codes == kind
        inside = np.bincount(blocks.codes[members], weights[members], blocks.levels)
        losses[kind] = -sum(
            count @ np.log((np.maximum(count - 1, 0) + share) / np.maximum(sizes, 1))
            for count, share in ((inside, prior), (sizes - inside, 1 - prior))
        )
    return losses
