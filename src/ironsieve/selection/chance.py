"""What a column tells about the class within blocks of rows, beside what a shuffled one would."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.partition import Partition
from ironsieve.info.entropies import Sample


class Evidence(NamedTuple):
    """Values of G = 2 N I(column; class | blocks), in nats."""

    found: float
    expected: float
    """The exact mean over all shuffles of the column within each block."""

    @staticmethod
    def of(sample: Sample, column: Partition, blocks: Partition) -> "Evidence":
        weights = _as_counts(sample.row_weights)
        by_level, by_class = blocks.join(column), blocks.join(sample.label)
        sizes = [part.sizes(weights).astype(float) for part in (blocks, by_level, by_class)]
        cells = by_level.join(sample.label).sizes(weights)
        found = _n_log_n(cells) + _n_log_n(sizes[0]) - _n_log_n(sizes[1]) - _n_log_n(sizes[2])
        rows, levels, classes = map(np.rint, sizes)
        expected = _expected(rows, levels, classes, _starts(blocks, by_level), _starts(blocks, by_class))
        return Evidence(2 * found, 2 * expected)

    def beats_chance(self, level: float) -> bool:
        """By a chi-square law with the exact mean: counting degrees of freedom fails on sparse tables."""
        freedom = max(1.0, self.expected)
        spread = math.sqrt(2 / (9 * freedom))  # Wilson and Hilferty's cube root is nearly normal.
        return self.found > freedom * (1 - spread**2 - spread * NormalDist().inv_cdf(level)) ** 3


def _as_counts(weights: np.ndarray | None) -> np.ndarray | None:
    """Whole weights are repeats. Others are scaled to add up to the effective number of rows."""
    if weights is None or np.array_equal(weights, np.rint(weights)):
        return weights
    return weights * (weights.sum() / (weights @ weights))


def _n_log_n(sizes: np.ndarray) -> float:
    sizes = sizes[sizes > 0]
    return float((sizes * np.log(sizes.astype(float))).sum())


def _starts(blocks: Partition, parts: Partition) -> np.ndarray:
    """Where each block's parts begin. `join` numbers them block by block."""
    owners = np.empty(parts.levels, np.int64)
    owners[parts.codes] = blocks.codes
    return owners.searchsorted(np.arange(blocks.levels + 1))


@kernel
def _expected(
    blocks: np.ndarray,
    levels: np.ndarray,
    classes: np.ndarray,
    level_starts: np.ndarray,
    class_starts: np.ndarray,
) -> float:
    total = 0.0
    for block in range(len(blocks)):
        rows = blocks[block]
        for a in levels[level_starts[block] : level_starts[block + 1]]:
            for b in classes[class_starts[block] : class_starts[block + 1]]:
                if 0 < a < rows and 0 < b < rows:
                    total += _expected_in_cell(a, b, rows)
    return total


@helper
def _expected_in_cell(a: float, b: float, rows: float) -> float:
    """The mean of n log(n / mean n), where n is hypergeometric."""
    mean = a * b / rows
    if mean > 1e4:
        return (1 - a / rows) * (1 - b / rows) / 2
    margin = 8 * math.sqrt(mean) + 8
    count, total = max(1.0, a + b - rows, np.floor(mean - margin)), 0.0
    while count <= min(a, b, mean + margin):
        chance = _log_choose(a, count) + _log_choose(rows - a, b - count) - _log_choose(rows, b)
        total += math.exp(chance) * count * math.log(count / mean)
        count += 1
    return total


@helper
def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
