"""The entropies of many columns, each taken jointly with one partition and with the class."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import joined_ranges
from ironsieve.counting.simd.vectors import LANES
from ironsieve.info.backends import backend_for
from ironsieve.info.chance import Chance, Shares, corrected
from ironsieve.info.sample import Sample
from ironsieve.info.significance import Evidence
from ironsieve.info.sums import shared_bits
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers

__all__ = ["Entropies", "Sample"]

_MOST_KEPT = 2**14


class Entropies:
    """The entropies, in bits, of a fixed set of columns, which are given in rising order.

    With `Sample.debias`, each joint entropy is raised by the information that chance alone would show between
    its variables. Any information that is formed from them is then corrected. Information about the
    class may fall below zero, but that between two columns does not.
    """

    def __init__(self, sample: Sample, columns: np.ndarray, workers: Workers) -> None:
        self.sample = sample
        self.columns = columns
        self._backend = backend_for(sample)(sample, columns, workers)
        self._chance = Chance(self._backend)
        self._kept: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._ahead: dict[bool, dict[int, np.ndarray]] = {False: {}, True: {}}

    @property
    def shares(self) -> Shares:
        """The share of the rows at each level of each column."""
        return self._chance.shares

    def column(self, slot: int) -> Partition:
        return self._backend.column(slot)

    def table(self, given: int | None = None) -> np.ndarray:
        """Find the rows' weight by (level of the given column, class, level of every column in turn)."""
        every = self._chance.backend
        if given is None and every.by_class is not None:
            starts = every.starts[every.columns.searchsorted(self.columns)]
            return every.by_class[None].take(
                joined_ranges(starts, self.sample.codes.levels[self.columns]), axis=2
            )
        return self._backend.table(self.sample.whole if given is None else self.sample.codes.column(given))

    def among(self, columns: np.ndarray) -> "Entropies":
        """Return the same for some of the columns, which are then counted apart from the others."""
        fewer = Entropies(self.sample, columns, self._backend.workers)
        fewer._chance = self._chance
        vars(fewer)["_counted_alone"] = self._counted_alone[:, self.columns.searchsorted(columns)]
        return fewer

    @lazy
    def alone(self) -> np.ndarray:
        """H(f) and H(f, class) of each column f, as two rows."""
        h_f, h_fy = self._counted_alone
        return np.array([h_f, h_fy + self._by_chance]) if self.sample.debias else self._counted_alone

    @lazy
    def relevance(self) -> np.ndarray:
        """I(f; class) of each column f."""
        return self._counted_relevance - self._by_chance if self.sample.debias else self._counted_relevance

    def given(self, given: Partition, with_class: bool = True) -> np.ndarray:
        """Find H(f, given) and H(f, given, class), as two rows. Without `with_class` only the first holds."""
        return self._corrected(self._backend.entropies(given, with_class), given, with_class)

    def given_column(self, column: int, with_class: bool, likely: Iterable[int] = ()) -> np.ndarray:
        """Do as `given` does, for a column of the sample. Some of the `likely` next ones may be counted ahead."""
        ahead = self._ahead[with_class]
        if column not in ahead:
            others = (other for other in likely if other != column and other not in ahead)
            ahead |= self._backend.beside_columns(chain([column], others), with_class)
        return self._corrected(ahead.pop(column), column, with_class)

    def _corrected(self, entropies: np.ndarray, given: Partition | int, with_class: bool) -> np.ndarray:
        if not self.sample.debias:
            return entropies
        means, of_given, h_given = self._chance.beside(given, self.columns, with_class)
        has_all = len(self.columns) == len(self.sample.codes.levels)
        if (
            with_class
            and has_all
            and isinstance(given, int)
            and len(self._kept) * len(self.columns) < _MOST_KEPT
        ):
            self._kept[given] = entropies[0] - entropies[1], means[1]  # For `evidence_beside`.
        return corrected(entropies, self._counted_alone[0] + h_given, means[0], means[1] + of_given)

    def of_partition(self, partition: Partition) -> tuple[float, float]:
        """Find H(partition) and H(partition, class)."""
        sample = self.sample
        by_chance = self._chance.beside(partition, self.columns[:1], True)[1] if sample.debias else 0.0
        return sample.entropy(partition), sample.entropy(partition.join(sample.label)) + by_chance

    @lazy
    def evidence(self) -> Evidence:
        """The plug-in I(f; class) of each column f, beside what chance would give."""
        return self._chance.evidence(self._counted_relevance, self._by_chance)

    def evidence_beside(self, givens: list[int], among: np.ndarray) -> Evidence:
        """Find the plug-in I(f; class | s), with a row for each slot s in `givens` and the slots f in `among`."""
        backend = self._backend
        if len(self.columns) > LANES or self.sample.few_passes:  # As bits, a few columns cost as much as all.
            backend = type(backend)(self.sample, self.columns[among], backend.workers)

        def beside(slot: int) -> tuple[np.ndarray, np.ndarray]:
            if slot in self._kept:
                return self._kept[slot]
            h_fs, h_fsy = backend.entropies(self.column(slot), True)
            return h_fs - h_fsy, self._chance.beside(int(self.columns[slot]), backend.columns, True)[0][1]

        found = [
            [part if len(part) == len(among) else part[among] for part in beside(slot)] for slot in givens
        ]
        less_unexplained, expected = np.array(found).swapaxes(0, 1)
        h_s, h_sy = self._counted_alone[:, givens, None]
        return self._chance.evidence(less_unexplained + (h_sy - h_s), expected)

    @lazy
    def _counted_alone(self) -> np.ndarray:
        return self._backend.entropies(self.sample.whole, True)

    @lazy
    def _counted_relevance(self) -> np.ndarray:
        return shared_bits(self._counted_alone[0], self.sample.label_entropy, self._counted_alone[1])

    @lazy
    def _by_chance(self) -> np.ndarray:
        return self._chance.beside(None, self.columns, True)[0][1]
