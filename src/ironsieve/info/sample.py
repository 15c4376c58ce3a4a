"""Coded rows with their classes and weights: what every back end counts."""

from dataclasses import dataclass

import numpy as np

from ironsieve.counting.codes import Codes
from ironsieve.counting.partition import Partition
from ironsieve.counting.weights import are_whole
from ironsieve.info.sums import entropy_of
from ironsieve.lazy import lazy


@dataclass(frozen=True)
class Sample:
    """Coded rows with their classes. A row counts as its own weight times its class's."""

    codes: Codes
    label: Partition
    row_weights: np.ndarray | None = None
    class_weights: np.ndarray | None = None
    debias: bool = False
    """Whether information is corrected for chance."""
    few_passes: bool = False
    """Whether the rows will be counted so seldom that writing them as bits does not pay."""

    @lazy
    def weights(self) -> np.ndarray | None:
        if self.class_weights is None:
            return self.row_weights
        weights = self.class_weights[self.label.codes]
        return weights if self.row_weights is None else weights * self.row_weights

    @lazy
    def class_sizes(self) -> np.ndarray:
        sizes = self.label.sizes(self.row_weights)
        return sizes if self.class_weights is None else sizes * self.class_weights

    @lazy
    def total(self) -> float:
        return float(self.class_sizes.sum())

    @lazy
    def label_entropy(self) -> float:
        return entropy_of(self.class_sizes)

    @lazy
    def whole(self) -> Partition:
        return Partition.whole(self.codes.rows)

    @lazy
    def repeats(self) -> bool:
        """Whether the rows' weights are whole numbers, which stand for repeated rows."""
        return self.row_weights is None or are_whole(self.row_weights)

    @lazy
    def grains(self) -> np.ndarray:
        """For each class, the weight of one independent row. Chance moves weight in steps of this size."""
        grains = np.ones(self.label.levels)
        weights = self.row_weights
        # Rows that a cap has made lighter come from one source, so they are not taken as more evidence.
        if weights is not None and not self.repeats and weights.max() > 1:
            sizes = self.label.sizes(weights)
            np.divide(self.label.sizes(weights**2), sizes, grains, where=sizes > 0)
        return grains if self.class_weights is None else grains * self.class_weights

    def jointly(self, columns: list[int]) -> tuple["Sample", list[Partition]]:
        """Return rows in memory that tell all about these columns together, and the columns."""
        return self, list(map(self.codes.column, columns))

    def entropy(self, partition: Partition) -> float:
        return entropy_of(partition.sizes(self.weights))
