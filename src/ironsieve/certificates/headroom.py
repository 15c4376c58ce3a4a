"""Guess how much wider the intervals could be before a proof fails. It only steers the search, and proves nothing."""

import numpy as np

from ironsieve.certificates.reach import Reach, new_sets

_MOST_HEADROOM = 4.0
_BEAM = 96


def headroom(reach: Reach, exact: Reach, target: int) -> float:
    """Find the factor on the intervals of `reach` at which k picks without the target come within reach.

    `exact` is the same for no poison. The terms must add up.
    """
    factor = _MOST_HEADROOM
    if not reach.provable.criterion.term:
        return _of_ranking(reach, exact, target)
    for width in (1, _BEAM):
        factor = min(factor, _easiest_way(reach, exact, target, width, factor))
    return factor


def _of_ranking(reach: Reach, exact: Reach, target: int) -> float:
    nothing = np.zeros((1, len(reach.forced)), bool)
    (low,), (high,) = reach.scores(nothing)
    clean = exact.scores(nothing)[0][0]
    needed = _needed(clean[target] - clean, low[target] - high) * ~reach.forced
    return min([_MOST_HEADROOM, *np.sort(needed)[reach.k :][:1].tolist()])


def _needed(behind: np.ndarray, sure_lead: np.ndarray) -> np.ndarray:
    """The factor at which columns that are so far behind, with no poison and at least, could catch up."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(behind / (behind - sure_lead)) * (behind > 0)


def _easiest_way(reach: Reach, exact: Reach, target: int, width: int, most: float) -> float:
    """A beam search for the order of picks whose hardest step is easiest."""
    sets, hardest = reach.forced[None], np.zeros(1)
    for _ in range(reach.k - np.count_nonzero(reach.forced)):
        low, high = reach.scores(sets)
        clean = exact.scores(sets)[0]
        surely, possibly = reach.tiers(sets)
        judge = np.arange(len(sets)), np.where(surely, low, -np.inf).argmax(axis=1)
        behind = clean[judge][:, None] - clean
        needed = _needed(behind, low[judge][:, None] - high)
        needed[~possibly] = needed[:, target] = np.inf
        parents, columns = (np.maximum(needed, hardest[:, None]) < most).nonzero()
        if not len(parents):
            return most
        steps = needed[parents, columns]
        totals = np.maximum(steps, hardest[parents])
        order = np.lexsort([behind[parents, columns], steps, totals])[: 4 * width]
        sets, places = new_sets(sets, parents[order], columns[order], set())
        sets, hardest = sets[:width], totals[order][places][:width]
    return float(hardest[0])
