"""ReliefF (Kononenko 1994): good columns differ between near rows of different classes, and only there."""

from collections.abc import Iterator

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.errors import check_number, unknown
from ironsieve.progress import working
from ironsieve.selection.criterion import ratio
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.methods.ranking import by_score
from ironsieve.table.duplicates import row_hashes
from ironsieve.table.features import Features
from ironsieve.table.floats import quantities, to_unit_range
from ironsieve.table.problem import Problem

_MOST_COMPARISONS = 3e10
_COMPARISONS_PER_NEIGHBOUR = 2000
"""Keeping and scoring a neighbour takes as long as this many, which tells when there are many classes."""
_PROBES_PER_BLOCK = 128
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
        values, names = quantities(problem, columns)
        if scale == "range":
            to_unit_range(values, ~names)
        else:  # Without a scale, no one number lies equally far from all the present values.
            for column in np.flatnonzero(np.isnan(values).any(axis=1) & ~np.isnan(values).all(axis=1)):
                values[column, np.isnan(values[column])] = np.nanmedian(values[column])
        # Differences are capped at 1, so that distinct codes, and missing against present, differ by 1.
        caps = np.where(names | (scale == "range"), 1, np.inf).astype(np.float32)
        values = np.nan_to_num(values.astype(np.float32), copy=False, nan=-1)
        scores = np.zeros(len(problem.usable))
        scores[columns] = _scores(problem, values, caps, neighbours, probes)
        return by_score(problem, scores)

    return Picker(steps, reads_values=True, runs_on_sparse=True)


def _scores(
    problem: Problem, values: np.ndarray, caps: np.ndarray, neighbours: int, probes: int | None
) -> np.ndarray:
    # Equal rows merge into one weight. Their hash then fixes the order of ties and the choice of probes,
    # which so depend on no row's position.
    sample, label = problem.sample, problem.sample.label
    labelled = np.vstack([values, label.codes], dtype=np.float32)
    hashes = row_hashes(Features(len(label.codes), len(labelled), None, labelled.T))
    mixer = np.random.default_rng(problem.preparation.seed).integers(2**64, dtype=np.uint64) | np.uint64(1)
    _, rows, merged = np.unique(hashes * mixer, return_index=True, return_inverse=True)
    order = label.codes[rows].argsort(kind="stable")
    repeats, influence = (np.bincount(merged, each)[order] for each in (sample.row_weights, sample.weights))
    classes, by_column = label.codes[rows[order]], values.take(rows[order], axis=1)
    by_row = np.ascontiguousarray(by_column.T)
    per_probe = by_row.size + _COMPARISONS_PER_NEIGHBOUR * neighbours * max(0, label.levels - 2)
    chosen = np.flatnonzero(order < (probes or max(500, _MOST_COMPARISONS // per_probe)))
    starts, priors = classes.searchsorted(np.arange(label.levels + 1)), sample.class_sizes / sample.total
    count = (
        int(neighbours / np.clip(repeats.min(), 0.1, 1)) + 2
    )  # So many rows weigh enough, without the probe.

    def sum_block(block: np.ndarray) -> np.ndarray:
        sums, own = np.zeros(len(caps)), by_row[block]
        for other, prior in enumerate(priors):
            nearest = _nearest(by_row, by_column, caps, block, starts[other], starts[other + 1], count)
            available = (repeats[nearest] - (nearest == block[:, None])).clip(0) * (nearest >= 0)
            taken = np.minimum(available.cumsum(axis=1), neighbours)
            pulls = np.where(classes[block] == other, -1, ratio(prior, 1 - priors[classes[block]]))
            weights = np.diff(taken, prepend=0).T * ratio(influence[block] * pulls, taken[:, -1])
            for rank in np.flatnonzero(weights.any(axis=1)):
                sums += weights[rank] @ np.minimum(np.abs(by_row[nearest[:, rank]] - own), caps)
        task.done += len(block)
        return sums

    blocks = np.array_split(chosen, -(-len(chosen) // _PROBES_PER_BLOCK))
    with working("Finding neighbours", len(chosen)) as task:
        sums = problem.workers.map(sum_block, blocks, problem.workers.worth(len(chosen) * per_probe / 20))
    return np.sum(sums, axis=0) / influence[chosen].sum()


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
