"""ReliefF (Kononenko 1994): good columns differ between near rows of different classes, and only there."""

from collections.abc import Callable, Iterator

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.errors import check_number, unknown
from ironsieve.preparation.problem import Problem
from ironsieve.preparation.quantities import quantities, unit_range
from ironsieve.selection.greedy import Step
from ironsieve.selection.ranking import by_score

_MOST_COMPARISONS = 3e10
_ROWS_PER_BLOCK = 512
_PROBES_PER_BLOCK = 128


def relief(probes: int | None = None) -> Callable[[Problem, int], Iterator[Step]]:
    """distance to the nearest row of another class, less that to the nearest of the same"""
    return relieff(1, probes)


def relieff(
    neighbours: int = 10, probes: int | None = None, scale: str = "range"
) -> Callable[[Problem, int], Iterator[Step]]:
    """as relief, with several neighbours from each class"""
    check_number("neighbours", neighbours, 1, 1000, whole=True)
    check_number("probes", 1 if probes is None else probes, 1, whole=True)
    if scale not in ("range", "none", None):
        raise unknown("scale", scale, ["range", "none"])

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        columns = np.flatnonzero(problem.usable)
        values, names = quantities(problem, columns)
        if scale == "range":
            values[~names] = unit_range(values[~names])
        # Differences are capped at 1, so that distinct codes, and missing against present, differ by 1.
        caps = np.where(names | (scale == "range"), 1, np.inf).astype(np.float32)
        values[np.isnan(values)] = -1
        scores = np.zeros(len(problem.usable))
        scores[columns] = _scores(problem, values.astype(np.float32), caps, neighbours, probes)
        return by_score(problem, scores)

    return steps


def _scores(
    problem: Problem, values: np.ndarray, caps: np.ndarray, neighbours: int, probes: int | None
) -> np.ndarray:
    # Equal rows merge into one weight. Their hash then fixes the order of ties and the choice of probes,
    # which so depend on no row's position.
    sample, row_weights = problem.sample, problem.sample.row_weights
    hashes = _hashes((values + np.float32(0)).view(np.uint32), sample.label.codes, problem.preparation.seed)
    _, rows, merged = np.unique(hashes, return_index=True, return_inverse=True)
    order = sample.label.codes[rows].argsort(kind="stable")
    repeats = np.bincount(merged, row_weights).astype(float)[order]
    influence = np.bincount(merged, sample.weights).astype(float)[order]
    classes = sample.label.codes[rows[order]].astype(np.int64)
    values = np.ascontiguousarray(values[:, rows[order]])
    by_row = np.ascontiguousarray(values.T)
    chosen = np.flatnonzero(order < (probes or max(500, _MOST_COMPARISONS // values.size)))
    starts = np.searchsorted(classes, np.arange(sample.label.levels + 1))
    priors = sample.class_sizes / sample.total
    blocks = np.array_split(chosen, -(-len(chosen) // _PROBES_PER_BLOCK))
    sums = problem.workers.map(
        lambda block: _sum_differences(
            values, by_row, caps, starts, classes, repeats, influence, priors, block, neighbours
        ),
        blocks,
        problem.workers.worth(len(chosen) * values.size / 20),
    )
    return np.sum(sums, axis=0) / influence[chosen].sum()


@kernel
def _hashes(bits: np.ndarray, label: np.ndarray, seed: int) -> np.ndarray:
    hashes = np.empty(len(label), np.uint64)
    for row in range(len(label)):
        hashes[row] = (np.uint64(seed) << np.uint64(32)) + (np.uint64(label[row]) << np.uint64(48))
    for column in bits:
        for row in range(len(label)):
            mixed = (hashes[row] ^ np.uint64(column[row])) * np.uint64(0x9E3779B97F4A7C15)
            hashes[row] = mixed ^ (mixed >> np.uint64(29))
    return hashes


@kernel
def _sum_differences(
    values: np.ndarray,
    by_row: np.ndarray,
    caps: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    repeats: np.ndarray,
    influence: np.ndarray,
    priors: np.ndarray,
    probes: np.ndarray,
    neighbours: int,
) -> np.ndarray:
    sums, distances = np.zeros(len(values)), np.empty(_ROWS_PER_BLOCK, np.float32)
    room = int(neighbours / min(1.0, max(repeats.min(), 0.1))) + 2
    nearest, gaps = np.empty((len(probes), room), np.int64), np.empty((len(probes), room), np.float32)
    for own_class in range(len(priors)):
        gaps[:] = np.inf
        for top in range(starts[own_class], starts[own_class + 1], _ROWS_PER_BLOCK):
            block = distances[: min(_ROWS_PER_BLOCK, starts[own_class + 1] - top)]
            for position in range(len(probes)):
                _measure(values, top, by_row[probes[position]], caps, block)
                _keep_nearest(block, top, nearest[position], gaps[position])
        for position in range(len(probes)):
            probe = probes[position]
            is_own = classes[probe] == own_class
            shares, found = np.zeros(room), 0.0
            for rank in range(room):
                if gaps[position, rank] < np.inf:
                    row = nearest[position, rank]
                    shares[rank] = min(max(0.0, repeats[row] - (row == probe)), neighbours - found)
                    found += shares[rank]
            pull = -1.0 if is_own else priors[own_class] / (1 - priors[classes[probe]])
            for rank in range(room):
                if shares[rank] > 0:
                    weight = influence[probe] * pull * shares[rank] / found
                    near, own = by_row[nearest[position, rank]], by_row[probe]
                    for column in range(len(sums)):
                        sums[column] += weight * _gap(near[column], own[column], caps[column])
    return sums


@helper
def _gap(a: float, b: float, cap: float) -> float:
    gap = abs(a - b)
    return gap if gap < cap else cap


@helper
def _measure(
    values: np.ndarray, top: int, probe: np.ndarray, caps: np.ndarray, distances: np.ndarray
) -> None:
    """Manhattan distances from the probe to the rows from `top` on, four columns at a pass."""
    distances[:] = 0
    whole = len(probe) // 4 * 4
    for first in range(0, whole, 4):
        a, b, c, d = (
            values[first, top:],
            values[first + 1, top:],
            values[first + 2, top:],
            values[first + 3, top:],
        )
        p, q, r, s = probe[first], probe[first + 1], probe[first + 2], probe[first + 3]
        w, x, y, z = caps[first], caps[first + 1], caps[first + 2], caps[first + 3]
        for row in range(len(distances)):
            distances[row] += (_gap(a[row], p, w) + _gap(b[row], q, x)) + (
                _gap(c[row], r, y) + _gap(d[row], s, z)
            )
    for column in range(whole, len(probe)):
        a, p, w = values[column, top:], probe[column], caps[column]
        for row in range(len(distances)):
            distances[row] += _gap(a[row], p, w)


@helper
def _keep_nearest(distances: np.ndarray, top: int, nearest: np.ndarray, gaps: np.ndarray) -> None:
    """Merge these rows into the sorted list of the nearest so far."""
    bar = gaps[-1]
    for row in range(len(distances)):
        if distances[row] < bar:
            place = len(gaps) - 1
            while place and distances[row] < gaps[place - 1]:
                gaps[place], nearest[place] = gaps[place - 1], nearest[place - 1]
                place -= 1
            gaps[place], nearest[place] = distances[row], top + row
            bar = gaps[-1]
