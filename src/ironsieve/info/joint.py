"""What one more column tells about the class, within the blocks of rows that earlier columns leave mixed.

Such blocks soon hold only a few rows, where the mean under shuffling must be exact.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.mixed import split_mixed
from ironsieve.counting.partition import Partition
from ironsieve.info.chance import excess
from ironsieve.info.merging import MOST_CELLS, as_rows, joint_cells
from ironsieve.info.sample import Sample
from ironsieve.info.significance import Evidence
from ironsieve.info.sums import N_LOG_N, looked_up

_LOG_FACTORIALS = np.append(0, np.log(np.arange(1, 2**12)).cumsum())
_MOST_EXACT_MEAN = 10
_TALL = 100_000


class Known(NamedTuple):
    """The rows whose class some columns do not fix. Block i is rows[starts[i] : starts[i + 1]]."""

    sample: Sample
    rows: np.ndarray
    starts: np.ndarray

    @staticmethod
    def nothing(sample: Sample) -> "Known":
        rows = sample.label.codes.argsort(kind="stable").astype(np.uint32)
        return Known(sample, rows, np.array([0, len(rows)]))

    def after(self, column: Partition) -> "Known":
        """Return what is known once this column is too."""
        return Known(self.sample, *split_mixed(self.rows, self.starts, *column, self.sample.label.codes))

    def gain(self, column: Partition) -> float:
        """Find the plug-in I(column; class | known), in bits."""
        return self._sums(column, self.sample.weights, False)[0] / (self.sample.total * math.log(2))

    def evidence(self, column: Partition) -> Evidence:
        """Weigh the column against its shuffles within each block. Only whole weights count, as repeats."""
        weights = self.sample.row_weights if self.sample.repeats else None
        rows = len(column.codes) if weights is None else weights.sum()
        return Evidence(*self._sums(column, weights, True), rows)

    def _sums(self, column: Partition, weights: np.ndarray | None, shuffle: bool) -> tuple[float, float]:
        label, weights = self.sample.label, np.empty(0) if weights is None else weights
        return _found_and_expected(
            self.rows, self.starts, *column, *label, weights, shuffle, N_LOG_N, _LOG_FACTORIALS
        )


def gains(sample: Sample, columns: list[Partition]) -> Iterator[tuple[float, Evidence | None]]:
    """For each column in turn, yield the plug-in bits that it adds and, with `debias`, how they compare with chance."""
    shape = [part.levels for part in (*columns, sample.label)]
    # Merging also puts the rows of every block close together.
    if len(sample.label.codes) >= _TALL and sample.row_weights is None and math.prod(shape) <= MOST_CELLS:
        sample, columns = as_rows(sample, joint_cells([*columns, sample.label]), shape)
    known = Known.nothing(sample)
    for column in columns:
        evidence = known.evidence(column) if sample.debias else None
        if evidence is None or sample.class_weights is not None or not sample.repeats:
            yield known.gain(column), evidence
        else:
            yield evidence.found / (evidence.rows * math.log(2)), evidence
        known = known.after(column)


@kernel
def _found_and_expected(
    rows: np.ndarray, starts: np.ndarray, codes: np.ndarray, levels: int, label: np.ndarray, classes: int,
    weights: np.ndarray, shuffle: bool, look_up: np.ndarray, log_factorials: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    level_sizes, in_class, class_sizes = np.zeros(levels), np.zeros(levels), np.zeros(classes)
    in_block, in_run = np.empty(levels, np.int64), np.empty(levels, np.int64)
    found = expected = 0.0
    for block in range(len(starts) - 1):
        position, stop = starts[block], starts[block + 1]
        seen = present = 0
        while position < stop:
            own_class, met = label[rows[position]], 0
            while position < stop and label[rows[position]] == own_class:
                level = codes[rows[position]]
                weight = weights[rows[position]] if len(weights) else 1.0
                if not in_class[level] and weight > 0:
                    in_run[met] = level
                    met += 1
                in_class[level] += weight
                position += 1
            class_sizes[present] = 0.0
            for place in range(met):
                level = in_run[place]
                if not level_sizes[level]:
                    in_block[seen] = level
                    seen += 1
                found += looked_up(in_class[level], look_up)
                level_sizes[level] += in_class[level]
                class_sizes[present] += in_class[level]
                in_class[level] = 0.0
            present += 1
        total = 0.0
        for own in range(present):
            found -= looked_up(class_sizes[own], look_up)
            total += class_sizes[own]
        found += looked_up(total, look_up)
        for place in range(seen):
            level = in_block[place]
            found -= looked_up(level_sizes[level], look_up)
            for own in range(present * shuffle):
                expected += _expected_in_cell(
                    level_sizes[level], class_sizes[own], total, look_up, log_factorials
                )
            level_sizes[level] = 0.0
    return max(0.0, found * math.log(2)), expected


@helper
def _expected_in_cell(
    a: float, b: float, rows: float, look_up: np.ndarray, log_factorials: np.ndarray
) -> float:
    """The mean of n ln(n / mean n), where n is the overlap of a and b rows that are drawn at random."""
    if not (0 < a < rows and 0 < b < rows):
        return 0.0
    mean = a * b / rows
    if mean > _MOST_EXACT_MEAN:
        dispersion = (1 - a / rows) * (1 - b / rows) * rows / (rows - 1)
        return dispersion * excess(mean / dispersion)
    # mean ln mean, from tabled values of n log n.
    total = (mean * looked_up(rows, look_up) - b * looked_up(a, look_up) - a * looked_up(b, look_up)) / rows
    count = max(2.0, a + b - rows)
    if count > min(a, b):
        return total * math.log(2)
    probability = math.exp(
        _log_choose(a, count, log_factorials)
        + _log_choose(rows - a, b - count, log_factorials)
        - _log_choose(rows, b, log_factorials)
    )
    while count <= min(a, b, 4 * mean + 12):
        total += probability * looked_up(count, look_up)
        probability *= (a - count) * (b - count) / ((count + 1) * (rows - a - b + count + 1))
        count += 1
    return total * math.log(2)


@helper
def _log_choose(n: float, k: float, log_factorials: np.ndarray) -> float:
    if n < len(log_factorials):
        return log_factorials[int(n)] - log_factorials[int(k)] - log_factorials[int(n - k)]
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
