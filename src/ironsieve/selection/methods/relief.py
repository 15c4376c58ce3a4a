"""ReliefF (Kononenko 1994): good columns differ between near rows of different classes, and only there."""

from collections.abc import Iterator

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.errors import check_number, unknown
from ironsieve.io.matrix import Matrix
from ironsieve.progress import working
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.methods.ranking import by_score
from ironsieve.table.floats import quantities, to_unit_range
from ironsieve.table.problem import Problem

_MOST_COMPARISONS = 3e10
_COMPARISONS_PER_NEIGHBOUR = 2000
"""Keeping and scoring a neighbour takes as long as this many, which tells when there are many classes."""
_PROBES_PER_BLOCK = 128
_CELLS_AT_ONCE = 2**19
_TILE = 256


def relief(probes: int | None = None) -> Picker:
    """distance to the nearest row of another class, less that to the nearest of the same"""
    return relieff(1, probes)


def relieff(neighbours: int = 10, probes: int | None = None, scale: str = "range") -> Picker:
    """as relief, with several neighbours from each class"""
    check_number("neighbours", neighbours, 1, 1000, whole=True)
    check_number("probes", 1 if probes is None else probes, 1, whole=True)
    if scale not in ("range", "none", None):
        raise unknown("scale", scale, ["range", "none"])

    def steps(problem: Problem, _: int) -> Iterator[Step]:
        columns = np.flatnonzero(problem.usable)
        values, names = _as_float32(problem, columns, scale == "range")
        # Differences are capped at 1, so that distinct codes, and missing against present, differ by 1.
        caps, values[np.isnan(values)] = (
            np.where(names | (scale == "range"), 1, np.inf).astype(np.float32),
            -1,
        )
        scores = np.zeros(len(problem.usable))
        scores[columns] = _scores(problem, values, caps, neighbours, probes)
        return by_score(problem, scores)

    return Picker(steps, reads_values=True, runs_on_sparse=True)


def _as_float32(problem: Problem, columns: np.ndarray, scaled: bool) -> tuple[np.ndarray, np.ndarray]:
    """Give the columns as the rows of a matrix, and say which hold names. A few at a time stay in the cache."""
    rows = problem.data.rows
    if (sparse := problem.data.features.sparse) is not None:
        Matrix(sparse).check_dense()
    values, names = np.empty((len(columns), rows), np.float32), np.empty(len(columns), bool)
    step = max(16, _CELLS_AT_ONCE // rows)
    for first in range(0, len(columns), step):
        part = slice(first, first + step)
        exact, names[part] = quantities(problem, columns[part])
        if scaled:
            to_unit_range(exact, ~names[part])
        else:
            _fill_with_medians(exact)
        values[part] = exact
        values[part] += np.float32(0)  # No -0, which would hash apart from 0.
    return values, names


def _fill_with_medians(values: np.ndarray) -> None:
    """Fill the gaps in each row. Without a scale, no one number lies equally far from all the present values."""
    missing = np.isnan(values)
    for position in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
        values[position, missing[position]] = np.nanmedian(values[position])


def _scores(
    problem: Problem, values: np.ndarray, caps: np.ndarray, neighbours: int, probes: int | None
) -> np.ndarray:
    # Equal rows merge into one weight. Their hash then fixes the order of ties and the choice of probes,
    # which so depend on no row's position.
    sample, row_weights = problem.sample, problem.sample.row_weights
    hashes = _hashes(values.view(np.uint32), sample.label.codes, problem.preparation.seed % 2**32)
    _, rows, merged = np.unique(hashes, return_index=True, return_inverse=True)
    order = sample.label.codes[rows].argsort(kind="stable")
    repeats = np.bincount(merged, row_weights).astype(float)[order]
    influence = np.bincount(merged, sample.weights).astype(float)[order]
    classes = sample.label.codes[rows[order]].astype(np.int64)
    by_column = values.take(rows[order], axis=1)
    by_row = np.ascontiguousarray(by_column.T)
    per_probe = by_row.size + _COMPARISONS_PER_NEIGHBOUR * neighbours * max(0, sample.label.levels - 2)
    chosen = np.flatnonzero(order < (probes or max(500, _MOST_COMPARISONS // per_probe)))
    starts = np.searchsorted(classes, np.arange(sample.label.levels + 1))
    priors = sample.class_sizes / sample.total
    blocks = np.array_split(chosen, -(-len(chosen) // _PROBES_PER_BLOCK))

    def sum_block(block: np.ndarray) -> np.ndarray:
        sums = _sum_differences(
            by_column, by_row, caps, starts, classes, repeats, influence, priors, block, neighbours
        )
        task.done += len(block)
        return sums

    with working("Finding neighbours", len(chosen)) as task:
        sums = problem.workers.map(sum_block, blocks, problem.workers.worth(len(chosen) * per_probe / 20))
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
    by_column: np.ndarray,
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
    sums = np.zeros(by_row.shape[1])
    shares = np.empty(int(neighbours / min(1.0, max(repeats.min(), 0.1))) + 2)
    for own_class in range(len(priors)):
        nearest = _nearest(
            by_row, by_column, caps, probes, starts[own_class], starts[own_class + 1], len(shares)
        )
        for position in range(len(probes)):
            probe, found = probes[position], 0.0
            for rank, row in enumerate(nearest[position]):
                shares[rank] = (
                    min(max(0.0, repeats[row] - (row == probe)), neighbours - found) if row >= 0 else 0.0
                )
                found += shares[rank]
            pull = -1.0 if classes[probe] == own_class else priors[own_class] / (1 - priors[classes[probe]])
            for rank in range(len(shares)):
                if shares[rank] > 0:
                    weight = influence[probe] * pull * shares[rank] / found
                    near, own = by_row[nearest[position, rank]], by_row[probe]
                    for column in range(len(sums)):
                        gap = abs(near[column] - own[column])
                        sums[column] += weight * min(gap, caps[column])
    return sums


@kernel
def _nearest(
    by_row: np.ndarray,
    by_column: np.ndarray,
    caps: np.ndarray,
    probes: np.ndarray,
    start: int,
    stop: int,
    count: int,
) -> np.ndarray:
    """For each probe, the nearest rows from `start` to `stop`, then -1. Of equally near rows the first wins."""
    nearest, gaps = np.full((len(probes), count), -1), np.full((len(probes), count), np.inf, np.float32)
    tile, distances = np.zeros((len(by_column), _TILE), np.float32), np.empty(_TILE, np.float32)
    for top in range(start, stop, _TILE):
        size = min(_TILE, stop - top)
        for column in range(len(by_column)):
            for row in range(size):
                tile[column, row] = by_column[column, top + row]
        for probe in range(len(probes)):
            _measure(tile, by_row[probes[probe]], caps, distances)
            best, bar = gaps[probe], gaps[probe, -1]
            for row in range(size):
                if distances[row] < bar:
                    place = count - 1
                    while place and distances[row] < best[place - 1]:
                        best[place], nearest[probe, place] = best[place - 1], nearest[probe, place - 1]
                        place -= 1
                    best[place], nearest[probe, place] = distances[row], top + row
                    bar = best[-1]
    return nearest


@helper
def _measure(tile: np.ndarray, probe: np.ndarray, caps: np.ndarray, distances: np.ndarray) -> None:
    """Find the Manhattan distance from the probe to each row of a tile. Its fixed size lets this run on vectors."""
    for row in range(_TILE):
        distances[row] = 0
    for column in range(len(tile)):
        own, cap = probe[column], caps[column]
        for row in range(_TILE):
            gap = abs(tile[column, row] - own)
            distances[row] += gap if gap < cap else cap
