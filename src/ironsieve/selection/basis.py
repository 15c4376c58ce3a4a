"""What a selection keeps beside its picks, so that it can be explained, saved and used on other rows."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from ironsieve.lazy import lazy
from ironsieve.report.view import Grid, in_words, points
from ironsieve.schema.schema import Schema
from ironsieve.table.binning.bins import Cuts, SavedBins


class Settings(NamedTuple):
    """The arguments of `select` that were not the default, with columns given by name."""

    options: Mapping[str, Any]
    unsaved: tuple[str, ...] = ()
    """Those that were code or rows, of which only the name is kept."""


class Profile(NamedTuple):
    """How a pick's values were spread over its bins."""

    cuts: Cuts
    rows: tuple[float, ...]
    """For each bin, or each category and then the rare ones; and last for the missing values."""


class ColumnScores(NamedTuple):
    """Arrays with an entry for each column of X, which is NaN where it was not measured."""

    relevance: np.ndarray
    p_value: np.ndarray
    bins: np.ndarray
    missing: np.ndarray
    redundant_with: np.ndarray
    """The pick's position in X."""


class Measures(Protocol):
    """Counts from which these are worked out when first asked for. They hold no rows."""

    @property
    def scores(self) -> ColumnScores: ...

    @property
    def profiles(self) -> Sequence[Profile | None]: ...


@dataclass(frozen=True, eq=False)
class ListedMeasures:
    """The `Measures` of some columns of an X that may have millions."""

    width: int
    columns: np.ndarray
    """The rising positions of the columns that `listed` describes."""
    listed: ColumnScores
    profiles: Sequence[Profile | None]
    stand_in: int | None = None
    """The entry of `listed` that also holds for all other columns. Without it, they were not measured."""

    @lazy
    def scores(self) -> ColumnScores:
        listed = np.array(self.listed, float)
        table = np.empty((len(listed), self.width))
        table[:] = np.nan if self.stand_in is None else listed[:, [self.stand_in]]
        table[:, self.columns] = listed
        return ColumnScores(*table)


class Remembered(NamedTuple):
    """How one kind of row was told when the picks were made.

    Attributes:
        of: A class, a family, or one of the overall figures of a `Shortfall`.
        rows: How many rows of the sample it was measured on.
        share: Its share of all rows.
        with_picks, with_all: How often each detector was wrong on it.
        needs: The picks on which the detector relied to tell it.
    """

    of: Hashable
    rows: int
    share: float
    with_picks: float
    with_all: float
    needs: tuple[Hashable, ...]


class Memory(NamedTuple):
    """What `check` and `update` compare new rows with."""

    overall: tuple[Remembered, ...]
    classes: tuple[Remembered, ...]
    scale: tuple[float, ...] | None
    """The low end, the high end and the standard deviation of a numeric label."""
    coarse: bool
    """Whether rows repeat only because the columns allow so few, so that equal rows need not share a fold."""

    @property
    def is_possible(self) -> bool:
        """Whether rows could have given these figures, which is asked of a saved file."""
        figures = np.array([each[1:5] for each in (*self.overall, *self.classes)], float)
        has_scale = self.scale is None or (len(self.scale) == 3 and self.scale[2] > 0)
        return bool(self.overall and has_scale and np.all((figures >= 0) & (figures < np.inf)))


class LazyMemory:
    """A `Memory` that is worked out when it is first called for. Its rows are then let go, and never pickled."""

    def __init__(self, source: Memory | Callable[[], Memory | None] | None = None) -> None:
        self._source = source

    def __call__(self) -> Memory | None:
        source = self._source
        memory = self._source = source() if callable(source) else source
        return memory

    def __reduce__(self) -> tuple[type, tuple[Memory | None]]:
        return LazyMemory, (self(),)


@dataclass(frozen=True, eq=False)
class Basis:
    """How a selection came about."""

    schema: Schema
    settings: Settings
    measures: Measures
    inputs: tuple[str, ...] = ()
    """The files that a command read."""
    earlier: tuple[tuple[Hashable, ...], ...] = ()
    """Each set of picks that `update` has replaced, the oldest first."""
    bins: SavedBins | None = None
    """The bins of the candidates, which `like=` applies."""
    memory: LazyMemory = field(default_factory=LazyMemory)


class Guarantee(NamedTuple):
    """A certificate as it is saved: for each pick, the sizes that `Certificate` describes."""

    threat: str
    unit: str
    safe_up_to: tuple[int | None, ...]
    evicted_by: tuple[int | None, ...]
    assumes: tuple[str, ...]
    notes: tuple[str, ...]


class Change(NamedTuple):
    """What `update` did about one column, and why."""

    name: Hashable
    action: Literal["added", "dropped", "not added", "not dropped"]
    why: str


class Revision(NamedTuple):
    """What `update` did.

    Attributes:
        changes: Each column that was added or dropped, and each change that was refused, with the reason.
            `added`, `dropped` and `refused` list their names.
        hostile: How many of the rows were allowed to be hostile.
        tolerance: The most that the honest rows were allowed to lose by a dropped pick.
        loss_at_most: The most that the honest rows lose beside the saved picks, as a share of errors or in R².
        is_enough: Whether the new picks pass `check` on these rows.
    """

    changes: tuple[Change, ...]
    hostile: int
    tolerance: float
    loss_at_most: float
    is_enough: bool

    def _named(self, *actions: str) -> list[Hashable]:
        return [change.name for change in self.changes if change.action in actions]

    @property
    def added(self) -> list[Hashable]:
        return self._named("added")

    @property
    def dropped(self) -> list[Hashable]:
        return self._named("dropped")

    @property
    def refused(self) -> list[Hashable]:
        return self._named("not dropped", "not added")

    @property
    def answer(self) -> str:
        """Say in a sentence or two what changed, and what that can cost."""
        refused = f" Refused {len(self.refused):,} of the proposed changes." * bool(self.refused)
        if not self.added and not self.dropped:
            return f"The picks stay as they were.{refused}"
        whichever = f", whichever {self.hostile:,} rows are hostile" * bool(self.hostile)
        added, dropped = (in_words(names) or "nothing" for names in (self.added, self.dropped))
        return (
            f"Added {added}. Dropped {dropped}.{refused} Beside the saved picks, the honest rows lose at most "
            f"{points(max(0, self.loss_at_most))} points{whichever}."
        )

    @property
    def advice(self) -> list[str]:
        """Say what to do."""
        sentences = [
            "Train the detector again on the new picks." if self.added or self.dropped else "Keep the picks."
        ]
        if not self.is_enough:
            sentences.append("They do not pass `check` on these rows. Run it to see why.")
            sentences += ["Raise --max-picks or the budget to make room."] * bool(self._named("not added"))
        return sentences

    def grid(self) -> Grid:
        """Lay the changes out as a table."""
        return Grid(("column", "change", "why"), self.changes, left=(0, 1, 2))
