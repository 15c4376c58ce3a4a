"""A quick stand-in for a problem with poison appended, for searches that try many poisons.

Poison only repeats values that the clean rows have. So each column is sorted once, and its bins are then fitted to
the counts of its distinct values.
"""

from typing import NamedTuple

import numpy as np

from ironsieve.attacks.rows import PoisonRows
from ironsieve.binning.cuts import MOST_BINS, common_classes
from ironsieve.binning.rules import Quantile, Rule, rule_for
from ironsieve.counting.codes import Codes
from ironsieve.counting.compiled import kernel
from ironsieve.counting.factors import Factor, as_factor
from ironsieve.counting.partition import Partition
from ironsieve.info.backends import entropies_of
from ironsieve.info.sample import Sample
from ironsieve.preparation.problem import Problem
from ironsieve.tables.rows import BLANK


class _Column(NamedTuple):
    factor: Factor
    counts: np.ndarray
    """The rows of each distinct value, and last the missing ones."""

    def code(self, rule: Rule, donors: np.ndarray, codes: np.ndarray) -> int:
        """Fill in the levels of the clean rows and of the poison, and return how many levels there are."""
        partition, values, ordered = self.factor
        added = np.where(donors == BLANK, len(values), partition.codes[donors].astype(np.intp))
        counts = self.counts + np.bincount(added, minlength=len(self.counts))
        size = len(values) + bool(counts[-1])
        each_once = Factor(Partition.of(np.arange(size), size), values, ordered)
        level_of, levels = rule.fit(each_once, None, counts[:size]).apply(each_once)
        _look_up(level_of, partition.codes, codes)
        codes[len(partition.codes) :] = level_of[added]
        return levels


@kernel
def _look_up(table: np.ndarray, keys: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(keys)):
        result[row] = table[keys[row]]


class Rehearsals:
    """Makes the stand-ins for one clean problem."""

    def __init__(self, clean: Problem) -> None:
        self.clean = clean
        features = clean.data.features

        def column(index: int) -> _Column:
            factor = as_factor(features.column(index))
            counts = Partition(factor.partition.codes, len(factor.values) + 1).sizes()
            ordered = factor.ordered and index not in clean.preparation.categorical
            return _Column(factor._replace(ordered=ordered), counts)

        threads = clean.workers.worth(20 * features.rows * features.width)
        self.columns = clean.workers.map(column, range(features.width), threads)

    @staticmethod
    def suit(clean: Problem) -> bool:
        """Whether they would be exact, and quicker than binning the rows again."""
        is_plain = clean.sample.weights is None and not clean.data.regression and not clean.preparation.robust
        return (
            is_plain
            and isinstance(clean.rule, Quantile)
            and clean.rule.count < MOST_BINS
            and clean.data.rows > 5000
        )

    def poisoned(self, poison: PoisonRows) -> Problem:
        """Make a problem whose sample and usable columns are those of the clean rows and the poison."""
        return _Rehearsal(self, poison)


class _Rehearsal(Problem):
    """Its `data` are the clean rows alone."""

    def __init__(self, rehearsals: Rehearsals, poison: PoisonRows) -> None:
        self._columns = rehearsals.columns
        self._poison = poison
        clean = rehearsals.clean
        super().__init__(clean.data, clean.preparation, clean.workers)

    def _measure(self) -> None:
        known, poison = self.data.label.partition, self._poison
        added = np.where(
            poison.labels < 0, known.levels - 1 - poison.labels, known.codes[poison.labels.clip(0)]
        )
        label = Partition.of(np.append(known.codes, added), max(known.levels, int(added.max()) + 1))
        self.rule = rule_for(self.preparation.bins, len(label.codes), common_classes(label.sizes()))
        matrix = np.empty((len(self._columns), len(label.codes)), np.uint8)
        levels = self.workers.map(
            lambda index: self._columns[index].code(self.rule, poison.cells[:, index], matrix[index]),
            range(len(matrix)),
            self.workers.worth(matrix.size * (len(label.codes) > 50_000)),
        )
        self._coded = None
        self.sample = Sample(Codes(matrix.T, np.array(levels)), label, debias=self.debias)
        self.entropies = entropies_of(self.sample, np.arange(len(matrix)), self.workers)
