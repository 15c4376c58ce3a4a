"""Whole count tables, for attacks and certificates, which need more of them than their entropies."""

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.workers import Workers
from ironsieve.info.entropies import Sample


class PairTables:
    """For some columns, numbered from 0 in the order given."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample, self.columns, self.levels = sample, columns, sample.codes.levels[columns]
        narrow = self.levels <= BYTE_LEVELS
        self._batches = [
            Histograms(
                *sample.codes.contiguous(columns[kind], workers),
                self.levels[kind],
                np.flatnonzero(kind),
                sample.row_weights,
            )
            for kind in (narrow, ~narrow)
            if kind.any()
        ]
        self._tables: dict[int | None, np.ndarray] = {}

    def table(self, given: int | None) -> np.ndarray:
        """Weights by (level of the given column, class, level of every column in turn)."""
        if given not in self._tables:
            sample = self.sample
            partition = sample.whole if given is None else sample.codes.column(self.columns[given])
            groups, parts = partition.levels * sample.label.levels, {}
            for batch in self._batches:
                flat = batch.count(partition, sample.label, 0, sample.codes.rows)
                parts |= dict(
                    zip(
                        batch.slots.tolist(), np.split(flat, groups * batch.levels.cumsum()[:-1]), strict=True
                    )
                )
            table = np.concatenate(
                [parts[slot].reshape(groups, -1) for slot in sorted(parts)], axis=1, dtype=float
            )
            table = table.reshape(partition.levels, sample.label.levels, -1)
            self._tables[given] = (
                table if sample.class_weights is None else table * sample.class_weights[:, None]
            )
        return self._tables[given]
