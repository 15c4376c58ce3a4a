"""Find how often a detector on some columns is wrong: on all rows, on attacks, on harmless rows, and in each family."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor, factorise
from ironsieve.counting.partition import Partition
from ironsieve.heldout.boosting.table import CodedTable
from ironsieve.heldout.detectors import BoostedTrees, Model
from ironsieve.heldout.disguise import in_disguise
from ironsieve.heldout.engine import FOLDS, HeldOut
from ironsieve.heldout.folds import is_coarse, thinned
from ironsieve.heldout.forgeable import Attacker
from ironsieve.heldout.scores import labels_of
from ironsieve.lazy import lazy, memoised
from ironsieve.parallel.threads import Workers
from ironsieve.progress import working
from ironsieve.table.data import Data
from ironsieve.table.floats import as_floats, numeric_label

MOST_CLASSES = 256
_MOST_TRAINING_ROWS = 2**15
FEW_ROWS = 5
"""Fewer rows than this show nothing about their class."""
_PATTERN_ROWS = 10
"""A detector learns from so many copies of a row, or the root of their number. From all, it would learn to tell
the row by its exact value in any column."""
_MOST_SHUFFLED_ROWS = 2000
_MOST_SHUFFLED_CELLS = 2**24
_CELLS_AT_ONCE = 2**18


class LabelScale(NamedTuple):
    """The range into which a numeric label is drawn, and its standard deviation there."""

    low: float
    high: float
    spread: float

    @staticmethod
    def of(values: np.ndarray, outliers: int) -> "LabelScale":
        """Measure the labels without so many at either end. Amounts such as claims are mostly at their median."""
        values = np.sort(values.clip(-1e100, 1e100))
        median = values[len(values) // 2]
        others = np.append(values[values != median], [median] * bool(values[0] == values[-1]))
        tail = min(outliers, len(others) // 4)
        low, high = min(median, others[tail]), max(median, others[-1 - tail])
        low, high = low - (high - low) / 4, high + (high - low) / 4
        return LabelScale(float(low), float(high), float(values.clip(low, high).std()) or 1.0)


class Losses(NamedTuple):
    """What a detector gets wrong, row by row. A row that no fold tests has 0.

    Attributes:
        wrong: Whether another class is likelier than its own, or its squared error in units of the label's variance.
        misjudged: Whether it is taken for harmless and is not, or the reverse.
        overlooked: Whether it is wrong even if a rare class needs only twice its usual odds.
        belief: The probability that its own class is given, if the detector gives one.
    """

    wrong: np.ndarray
    misjudged: np.ndarray
    overlooked: np.ndarray
    belief: np.ndarray = np.zeros(0)

    @staticmethod
    def alike(wrong: np.ndarray) -> "Losses":
        return Losses(wrong, wrong, wrong)


class Part(NamedTuple):
    """Some of the tested rows, and which of their `Losses` counts."""

    of: Hashable
    rows: np.ndarray
    loss: str = "wrong"

    def among(self, losses: Losses) -> np.ndarray:
        return getattr(losses, self.loss)[self.rows]


class Judge(HeldOut):
    """Keeps the detectors of each set of columns, which it fits once.

    Args:
        data, columns, workers, categorical, seed: As for `HeldOut`.
        families: Each row's kind. For a numeric label they are not used.
        scale: That of a numeric label.
        attacker: Who disguises the attacks, from which the detectors then learn, and on which they are tested.
        coarse: Whether rows repeat only because the columns allow so few, if that is not left to these rows.
    """

    def __init__(
        self,
        data: Data,
        columns: Sequence[int],
        workers: Workers,
        families: Factor,
        scale: LabelScale | None,
        categorical: Collection[int],
        seed: int,
        attacker: Attacker | None,
        coarse: bool | None = None,
    ) -> None:
        if scale:
            data = replace(data, raw_label=factorise(numeric_label(data).clip(scale.low, scale.high)))
        groups = (
            data.split.keys
            if data.split and data.split.kind == "group"
            else data.sources and data.sources.codes
        )
        super().__init__(
            data,
            columns,
            workers,
            categorical=categorical,
            folds=FOLDS if groups is None or np.count_nonzero(np.bincount(groups)) >= FOLDS else 2,
            strata=None if scale else families.partition,
            seed=seed,
        )
        self.table = self._with_finer_tails()
        self.detector = BoostedTrees(self.table)
        if attacker:
            disguised = in_disguise(self, attacker)
            self.table, self.detector = disguised.table, disguised.detector
        self.scale, self._families = scale, families
        self.is_coarse = is_coarse(self._features, self._equals.levels) if coarse is None else coarse

    def _with_finer_tails(self) -> CodedTable:
        """Add bins at both ends of each amount, where a rare family would share a quantile bin with other rows."""
        table = replace(self.table, codes=self.table.codes.copy(), levels=self.table.levels.copy())

        def refine(place: int) -> None:
            if (values := as_floats(self.data.features, self.columns[place], ())) is not None:
                edges = _tail_edges(np.sort(values[values == values]).clip(-1e300, 1e300))
                table.codes[:, place] += np.searchsorted(edges, values, "right").astype(np.uint8)
                table.levels[place] += len(edges)

        amounts = np.flatnonzero(~table.named & (table.levels > 2)).tolist()
        self.workers.map(refine, amounts, self.workers.worth(20 * table.rows * len(amounts)))
        return table

    @lazy
    def copies(self) -> Partition | None:
        """A few equal rows share a fold. Many are a pattern, such as a flood, that a detector must be shown."""
        equals = self._equals
        is_pattern = (equals.sizes() > 2 * _PATTERN_ROWS)[equals.codes]
        codes = np.where(is_pattern, equals.levels + self.order.argsort(), equals.codes)
        return None if self.is_coarse else Partition.of(codes, equals.levels + len(codes))

    @lazy
    def contradicted(self) -> np.ndarray:
        """Whether each row has a copy of another class."""
        equals, some_label = self._equals, np.zeros(self._equals.levels, self.truth.dtype)
        some_label[equals.codes] = self.truth
        return (equals.sizes(some_label[equals.codes] != self.truth) > 0)[equals.codes] & (not self.scale)

    @lazy
    def _fold_of(self) -> np.ndarray:
        """The one fold that tests each row, or -1."""
        fold_of = np.full(self.data.rows, -1)
        for number, fold in enumerate(self.folds):
            fold_of[fold.test] = number
        return fold_of

    @lazy
    def tested(self) -> np.ndarray:
        """The rows that some fold tests."""
        return self.order[self._fold_of[self.order] >= 0]

    @lazy
    def overall(self) -> list[Part]:
        """All tested rows and, if a class is harmless, the others and then its own."""
        rows, is_benign = self.tested, self.truth[self.tested] == self.benign
        parts = [
            Part("unexplained variance" if self.scale else "errors", rows),
            Part("missed positives", rows[~is_benign], "misjudged"),
            Part("false positives", rows[is_benign], "misjudged"),
        ]
        return parts[:1] if self.benign is None else parts

    @lazy
    def families(self) -> list[Part]:
        """The tested rows of each family. Of very many families, the tiny ones are left out."""
        if self.scale:
            return []
        (codes, levels), rows = self._families.partition, self.tested
        shares = np.split(rows[codes[rows].argsort(kind="stable")], np.bincount(codes[rows]).cumsum()[:-1])
        fewest = 1 if levels <= MOST_CLASSES else FEW_ROWS
        names = [*self._families.values.tolist(), None]
        return [Part(name, own) for name, own in zip(names, shares, strict=False) if len(own) >= fewest]

    @lazy
    def _training(self) -> list[np.ndarray]:
        """Each fold's rows, or a sample in which rare families stay whole and are not weighed down for it."""

        def sampled(rows: np.ndarray) -> np.ndarray:
            if not self.is_coarse:  # Copies stand together, and even steps keep the shares of their labels.
                sizes = np.bincount(sets := self._equals.codes[rows])[sets]
                most = np.maximum(_PATTERN_ROWS, np.sqrt(sizes).astype(int))
                rows = rows[np.arange(len(rows)) * most % sizes < most]
            return rows[
                thinned(self.strata.codes[rows], self.weights[rows], _MOST_TRAINING_ROWS, self.seed)[0]
            ]

        return self.workers.map(sampled, [fold.train for fold in self.folds], self.workers.count)

    @memoised
    def _models(self, columns: frozenset[int]) -> list[Model]:
        with working("Training"):
            return self.workers.map(partial(self.fit, sorted(columns)), self._training, self.workers.count)

    def values(self, columns: Iterable[int], rows: np.ndarray, cells: np.ndarray | None = None) -> np.ndarray:
        """Predict rows, or other `cells` in their place, each by the detector that has not seen it, if any."""
        models = self._models(frozenset(columns))
        values = np.zeros((len(rows), self.table.classes or 1), float if self.scale else np.float32)

        def predict(start: int, stop: int) -> None:
            fold_of = self._fold_of[rows[start:stop]]
            for number, model in enumerate(models):
                own = start + np.flatnonzero(fold_of == number)
                values[own] = model((rows if cells is None else cells)[own])

        self.workers.split(predict, len(rows), 200 * len(rows))
        return values

    def losses(self, columns: Iterable[int]) -> Losses:
        """Find what the detector on these columns gets wrong."""
        return self._losses(frozenset(columns))

    @memoised
    def _losses(self, columns: frozenset[int]) -> Losses:
        return self.losses_of(self.values(columns, np.arange(self.data.rows)))

    def losses_of(self, values: np.ndarray) -> Losses:
        """Find the losses of any predictions for all the rows."""
        truth, labels, is_tested = self.truth, labels_of(values), self._fold_of >= 0
        if self.scale:
            return Losses.alike(np.square((labels - truth) / self.scale.spread) * is_tested)
        sizes, rows = np.bincount(truth), np.arange(len(truth))
        belief, favour = values[rows, truth], np.maximum(1, sizes.max() / (2 * sizes[truth]))
        return Losses(
            wrong=is_tested & (labels != truth),
            misjudged=is_tested & ((labels == self.benign) != (truth == self.benign)),
            overlooked=favour * belief < values[rows, labels],
            belief=belief,
        )

    @lazy
    def beats_guessing(self) -> bool:
        """Whether all columns tell the label better than no column does."""
        every, truth = self.losses(self.columns), self.truth[self.tested]
        if self.scale:
            return bool(every.wrong[self.tested].mean() < (truth / self.scale.spread).var())
        shares = np.bincount(truth)[truth] / len(truth)
        return bool(np.square(1 - every.belief[self.tested]).sum() < np.square(1 - shares).sum())

    def reliance(self, columns: Iterable[int], rows: np.ndarray) -> dict[int, float]:
        """Measure how much worse some tested rows are told when a column's cells come from other rows.

        Returns:
            For each column the mean harm, less what chance could explain of a slight one.
        """
        columns = sorted(columns)
        rows = rows[: np.clip(_MOST_SHUFFLED_CELLS // (len(columns) ** 2 + 1), 10, _MOST_SHUFFLED_ROWS)]
        donors = np.random.default_rng(self.seed).choice(self.order, len(rows))

        def doubts(shuffled: np.ndarray) -> np.ndarray:
            """Give a line for each of these columns. -1 shuffles none."""
            cells = np.where(shuffled[:, None, None] == columns, donors[:, None], rows[:, None])
            each = np.tile(rows, len(shuffled))
            values, truth = (
                self.values(columns, each, cells.reshape(len(each), len(columns))),
                self.truth[each],
            )
            if self.scale:
                return np.abs(values[:, 0] - truth) / self.scale.spread
            # The root shows a column on which the detector leans, even if others would still carry the vote.
            return np.sqrt(1 - values[np.arange(len(each)), truth].clip(0, 1))

        if not len(rows):
            return dict.fromkeys(columns, 0.0)
        batches = np.array_split([-1, *columns], 1 + len(rows) * len(columns) ** 2 // _CELLS_AT_ONCE)
        before, *after = np.concatenate(list(map(doubts, batches))).reshape(-1, len(rows))
        return {
            column: float(harm.mean() - min(0.05, 2 * harm.std() / len(harm) ** 0.5))
            for column, harm in zip(columns, (each - before for each in after), strict=True)
        }


def _tail_edges(ordered: np.ndarray) -> np.ndarray:
    """Cut at the widest gap among the 4 to 16 outermost values, among the 16 to 64, and so on, at either end."""
    edges, count = [], 4
    while count <= len(ordered) // 32:
        for band in (ordered[count - 1 : 4 * count], ordered[-4 * count : 1 - count]):
            edges += [band[np.diff(band).argmax() + 1]] * bool(band[0] < band[-1])
        count *= 4
    return np.unique(edges)
