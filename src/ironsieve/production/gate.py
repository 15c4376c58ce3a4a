"""Compare detectors on two sets of a problem's columns: in errors, in missed attacks and false alarms, and by class."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ironsieve.counting.factors import Factor, factorise
from ironsieve.errors import InputError, check_number
from ironsieve.heldout.detector import Detector
from ironsieve.lazy import lazy
from ironsieve.production.bounds import CLASS_TOLERANCE, TOLERANCE, hostile_rows, shortfall
from ironsieve.production.findings import ERRORS, FALSE_ALARMS, MISSED_ATTACKS, SQUARED_ERROR, Shortfall
from ironsieve.progress import working
from ironsieve.table.families import usual_benign
from ironsieve.table.floats import numeric_label
from ironsieve.table.problem import Problem

MOST_COLUMNS = 2**10
MOST_CLASSES = 256
FEWEST_ROWS = 20


class Verdict(NamedTuple):
    """How a detector on one set does beside that on another."""

    overall: tuple[Shortfall, ...]
    """Errors first, and then any missed attacks and false alarms."""
    classes: tuple[Shortfall, ...]

    @property
    def failures(self) -> list[Shortfall]:
        return [each for each in (*self.overall, *self.classes) if not each.passed]

    @property
    def excess(self) -> float:
        """How far it is from passing, in all."""
        return sum(each.excess for each in self.failures)


class Gate:
    """Fits a detector to each set of columns once, and judges one set beside another.

    Args:
        problem: Rows in memory.
        hostile: How many of them, or what share, may be poison.
        tolerance, class_tolerance: The shortfall that passes: overall, and within one class.
        families: Each row's kind of attack, if the label does not tell it.
        also: Columns that a set may hold even if they are no candidates.
    """

    def __init__(
        self,
        problem: Problem,
        hostile: int | float = 0,
        tolerance: float = TOLERANCE,
        class_tolerance: float = CLASS_TOLERANCE,
        families: Factor | None = None,
        also: Iterable[int] = (),
    ) -> None:
        check_number("tolerance", tolerance, 0, 1)
        check_number("class_tolerance", class_tolerance, 0, 1)
        data = problem.data
        self.problem = problem
        self.hostile = hostile_rows(hostile, data.rows)
        self.tolerance = tolerance
        self.class_tolerance = class_tolerance
        self._families = families or data.label
        if data.rows < FEWEST_ROWS:
            raise InputError(
                f"Judging a detector needs at least {FEWEST_ROWS} rows, but there are {data.rows}."
            )
        if (
            not data.regression
            and max(self._families.partition.levels, data.label.partition.levels) > MOST_CLASSES
        ):
            raise InputError(f"There are more classes than the {MOST_CLASSES} that a detector is judged on.")
        self.all_columns = sorted({*problem.most_relevant(problem.eligible, MOST_COLUMNS).tolist(), *also})
        self._predictions: dict[frozenset[int], np.ndarray] = {}
        self._verdicts: dict[tuple[frozenset[int], frozenset[int]], Verdict] = {}

    @lazy
    def _detector(self) -> Detector:
        problem = self.problem
        # A new attack often comes from one source. With that in one fold, no detector could learn it.
        data = replace(problem.data, sources=None)
        if data.regression:  # A few wild labels would spoil both detectors, and so hide the gap between them.
            data = replace(data, raw_label=factorise(self._numeric_label[1]))
        categorical = problem.preparation.categorical
        return Detector(data, self.all_columns, problem.workers, categorical, problem.sample.weights)

    def predictions(self, columns: Iterable[int]) -> np.ndarray:
        """Predict each row by a detector that has not seen it."""
        if (key := frozenset(columns)) not in self._predictions:
            with working(f"Training on {len(key):,} columns"):
                self._predictions[key] = self._detector.out_of_fold(
                    sorted(key), self.problem.preparation.seed
                )
        return self._predictions[key]

    def losses(self, columns: Iterable[int]) -> np.ndarray:
        """Flag the rows that are predicted wrongly or, for a numeric label, give each one's scaled squared error."""
        predicted = self.predictions(columns)
        if not self.problem.data.regression:
            return predicted != self.problem.data.label.partition.codes
        values, _, spread = self._numeric_label
        # No outlier may overflow, and so hide all other rows.
        return np.square(np.clip(predicted - values, -1e6 * spread, 1e6 * spread) / spread)

    @lazy
    def _numeric_label(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The label; the same with the extremes that hostile rows could hold drawn in; and its deviation then."""
        values = numeric_label(self.problem.data).clip(-1e100, 1e100)
        ordered = np.sort(values)
        tail = min(self.hostile, len(ordered) // 4)
        low, high = ordered[[tail, -1 - tail]]
        low, high = (low, high) if low < high else ordered[[0, -1]]
        reach = (high - low) / 4
        return (
            values,
            values.clip(low - reach, high + reach),
            ordered.clip(low - reach, high + reach).std() or 1,
        )

    def verdict(self, columns: Iterable[int], beside: Iterable[int] | None = None) -> Verdict:
        """Judge a set beside another, by default all columns."""
        sets = frozenset(columns), frozenset(self.all_columns if beside is None else beside)
        if sets not in self._verdicts:
            found = [line for line, _ in self._lines(*sets)]
            overall = 1 if self._benign is None else 3
            self._verdicts[sets] = Verdict(tuple(found[:overall]), tuple(found[overall:]))
        return self._verdicts[sets]

    def missed_rows(self, columns: Iterable[int]) -> list[np.ndarray]:
        """For each failure beside all columns, find the rows that only this set gets wrong."""
        return [rows for line, rows in self._lines(columns, self.all_columns) if not line.passed]

    def _lines(self, columns: Iterable[int], beside: Iterable[int]) -> Iterator[tuple[Shortfall, np.ndarray]]:
        sets = list(columns), list(beside)
        wrong = list(map(self.losses, sets))

        def line(of: Any, rows: np.ndarray, losses: list[np.ndarray], tolerance: float) -> Any:
            own, others = (each[rows] for each in losses)
            found = shortfall(of, own, others, self.hostile, tolerance, rows is not every_row)
            return found, rows[own > others]

        data = self.problem.data
        every_row = np.arange(data.rows)
        yield line(SQUARED_ERROR if data.regression else ERRORS, every_row, wrong, self.tolerance)
        if self._benign is not None:
            is_benign = data.label.partition.codes == self._benign
            misjudged = [(self.predictions(each) == self._benign) != is_benign for each in sets]
            yield line(MISSED_ATTACKS, np.flatnonzero(~is_benign), misjudged, self.tolerance)
            yield line(FALSE_ALARMS, np.flatnonzero(is_benign), misjudged, self.tolerance)
        for name, rows in self._rows_by_class:
            yield line(name, rows, wrong, self.class_tolerance)

    @lazy
    def _benign(self) -> int | None:
        """The code of the harmless class, if there is one."""
        data = self.problem.data
        name = None if data.regression else usual_benign(data)
        classes = [] if name is None else data.label.values.tolist()
        return classes.index(name) if name in classes else None

    @lazy
    def _rows_by_class(self) -> list[tuple[Any, np.ndarray]]:
        if self.problem.data.regression:
            return []
        partition, names, _ = self._families
        rows = np.split(partition.codes.argsort(kind="stable"), partition.sizes().cumsum()[:-1].astype(int))
        return [(name, own) for name, own in zip([*names.tolist(), None], rows, strict=False) if len(own)]
