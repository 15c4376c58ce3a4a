"""What one more column tells about the class, within the blocks of rows that earlier columns leave mixed.

Such blocks soon hold only a few rows, where the mean under shuffling must be exact.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.compiled import helper, kernel
from ironsieve.counting.mixed import split_mixed
from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import runs
from ironsieve.info.chance import excess
from ironsieve.info.sample import Sample
from ironsieve.info.significance import Evidence
from ironsieve.info.sums import N_LOG_N, looked_up
from ironsieve.parallel.threads import Workers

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
        return Known(
            sample, sample.label.codes.argsort(kind="stable"), np.array([0, len(sample.label.codes)])
        )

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
        label = self.sample.label
        return _found_and_expected(
            self.rows, self.starts, *column, *label, weights, shuffle, N_LOG_N, _LOG_FACTORIALS
        )


def gains(
    sample: Sample, columns: list[Partition], workers: Workers
) -> Iterator[tuple[float, Evidence | None]]:
    """For each column in turn, yield the plug-in bits that it adds and, with `debias`, how they compare with chance."""
    sample, columns = _merged(sample, columns)
    known = Known.nothing(sample)
    for column in columns:
        tasks: list[Callable[[], Any]] = [partial(known.after, column)]
        tasks += [partial(known.evidence, column)] * sample.debias
        is_weighted = sample.class_weights is not None or not sample.repeats
        tasks += [partial(known.gain, column)] * (is_weighted or not sample.debias)
        known, *found = workers.map(lambda task: task(), tasks, workers.worth(10 * len(known.rows)))
        evidence = found[0] if sample.debias else None
        yield (
            (evidence.found / (evidence.rows * math.log(2)) if found[-1] is evidence else found[-1]),
            evidence,
        )


def _merged(sample: Sample, columns: list[Partition]) -> tuple[Sample, list[Partition]]:
    """Take each distinct row of a tall table once, in an order in which every block's rows lie close together."""
    parts = [*columns, sample.label]
    widths = [int(part.levels - 1).bit_length() for part in parts]
    if len(sample.label.codes) < _TALL or sample.row_weights is not None or sum(widths) > 64:
        return sample, columns
    keys = np.zeros(len(sample.label.codes), np.uint64)
    for part, width in zip(parts, widths, strict=True):
        _append_digit(keys, part.codes, width)
    keys.sort()
    keys, counts = runs(keys)
    digits = []
    for part, width in zip(parts[::-1], widths[::-1], strict=True):
        digits.append(
            Partition.of(_take_digit(keys, width, np.empty(len(keys), part.codes.dtype)), part.levels)
        )
    label, *columns = digits
    return replace(
        sample, codes=Codes.of_partitions([label]), label=label, row_weights=counts * 1.0
    ), columns[::-1]


@kernel
def _append_digit(keys: np.ndarray, codes: np.ndarray, width: int) -> None:
    for row in range(len(keys)):
        keys[row] = keys[row] << np.uint64(width) | np.uint64(codes[row])


@kernel
def _take_digit(keys: np.ndarray, width: int, codes: np.ndarray) -> np.ndarray:
    for row in range(len(keys)):
        codes[row] = keys[row] & np.uint64((1 << width) - 1)
        keys[row] >>= np.uint64(width)
    return codes


@kernel
def _found_and_expected(
    rows: np.ndarray, starts: np.ndarray, codes: np.ndarray, levels: int, label: np.ndarray, classes: int,
    weights: np.ndarray | None, shuffle: bool, look_up: np.ndarray, log_factorials: np.ndarray,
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
                weight = 1.0 if weights is None else weights[rows[position]]
                if not in_class[level] and weight > 0:
                    in_run[met] = level
                    met += 1
                in_class[level] += weight
                position += 1
            class_sizes[present] = 0.0
            for level in in_run[:met]:
                if not level_sizes[level]:
                    in_block[seen] = level
                    seen += 1
                found += looked_up(in_class[level], look_up)
                level_sizes[level] += in_class[level]
                class_sizes[present] += in_class[level]
                in_class[level] = 0.0
            present += 1
        total = 0.0
        for size in class_sizes[:present]:
            found -= looked_up(size, look_up)
            total += size
        found += looked_up(total, look_up)
        for level in in_block[:seen]:
            found -= looked_up(level_sizes[level], look_up)
            for size in class_sizes[: present * shuffle]:
                expected += _expected_in_cell(level_sizes[level], size, total, look_up, log_factorials)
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
