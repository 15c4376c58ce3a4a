"""Whole count tables, for attacks and certificates, which need more of them than their entropies."""

from collections import ChainMap

import numpy as np

from ironsieve.counting.codes import BYTE_LEVELS
from ironsieve.counting.histograms import Histograms
from ironsieve.counting.workers import Workers, spans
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
        self._workers = workers
        self._tables: dict[int | None, np.ndarray] = {}

    def table(self, given: int | None, keep: bool = False) -> np.ndarray:
        """Weights by (level of the given column, class, level of every column in turn)."""
        if given in self._tables:
            return self._tables[given]
        sample = self.sample
        partition = sample.whole if given is None else sample.codes.column(self.columns[given])
        groups = partition.levels * sample.label.levels

        def count(batch: Histograms) -> dict[int, np.ndarray]:
            flat, ends = (
                batch.count(partition, sample.label, 0, sample.codes.rows),
                (groups * batch.levels.cumsum()).tolist(),
            )
            return {
                slot: flat[start:stop].reshape(groups, -1)
                for slot, start, stop in zip(batch.slots.tolist(), [0, *ends], ends, strict=False)
            }

        threads = self._workers.worth(sample.codes.rows * len(self.columns) / 2)
        batches = [
            batch.part(slice(*span)) for batch in self._batches for span in spans(len(batch.slots), threads)
        ]
        parts = ChainMap(*self._workers.map(count, batches, threads))
        table = np.concatenate([parts[slot] for slot in range(len(self.columns))], axis=1, dtype=float)
        table = table.reshape(partition.levels, sample.label.levels, -1)
        table = table if sample.class_weights is None else table * sample.class_weights[:, None]
        if keep:
            self._tables[given] = table
        return table
