"""Whole count tables, for attacks and certificates, which need more of them than their entropies."""

import numpy as np

from ironsieve.info.backends import backend_for
from ironsieve.info.sample import Sample
from ironsieve.parallel.threads import Workers


class PairTables:
    """The count tables of some columns, which are given in rising order and numbered from 0."""

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample = sample
        self.levels = sample.codes.levels[columns]
        self.starts: list[int] = [0, *self.levels.cumsum().tolist()]
        self._backend = backend_for(sample)(sample, columns, workers)
        self._kept: dict[int | None, np.ndarray] = {}

    def table(self, given: int | None, keep: bool = False) -> np.ndarray:
        """Find the weights by (level of the given column, class, level of every column in turn)."""
        if given in self._kept:
            return self._kept[given]
        table = self._backend.table(self.sample.whole if given is None else self._backend.column(given))
        if self.sample.class_weights is not None:
            table = table * self.sample.class_weights[:, None]
        if keep:
            self._kept[given] = table
        return table
