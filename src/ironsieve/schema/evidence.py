"""A closer look at one column. Each figure takes a pass over the chunks, so it is found only when a rule asks."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from ironsieve.lazy import lazy
from ironsieve.schema.cells import Cells, as_numbers
from ironsieve.schema.hashes import count_distinct, tallies, text_hashes, value_hashes
from ironsieve.schema.kinds import find_kind
from ironsieve.schema.labels import read_label
from ironsieve.schema.rulings import Ruling, above, every
from ironsieve.schema.schema import Kind, LabelSchema, reach
from ironsieve.schema.screen import BLOCK, SMALL_STEP
from ironsieve.schema.survey import Survey
from ironsieve.schema.texts import Form, Texts
from ironsieve.schema.vocabulary import NEVER, is_named

_DOING = "Looking for leaks"
_UPPER_HALF = np.uint64(2**64 - 2**32)

Hashing = Callable[[Cells], np.ndarray]


class _Profile(NamedTuple):
    rows: Counter[str]
    first: float
    last: float

    def merged(self, other: "_Profile") -> "_Profile":
        return _Profile(
            self.rows + other.rows + _steps(np.array([self.last, other.first])), self.first, other.last
        )


class Suspect:
    """One column, and the tests that the rules put to it. `is_suggestive` says whether a pattern may match its name."""

    def __init__(
        self,
        survey: Survey,
        position: int,
        label: LabelSchema | None,
        in_traffic: bool,
        is_suggestive: bool,
        day_first: bool | None,
    ) -> None:
        self.survey, self.position, self.label = survey, position, label
        self.in_traffic, self._is_suggestive = in_traffic, is_suggestive
        self.rows, self.chunks = survey.rows, survey.chunks
        self.name: Hashable = survey.name(position)
        self.summary = survey.summary(position)
        self.typing = find_kind(self.name, self.summary, day_first)
        # Dates are dates here even if they are read as names, because their order of day and month is unknown.
        self.kind = (
            Kind.DATE if 2 * self.summary.rows["dates"] > self.summary.present else self.typing.column.kind
        )

    def named(self, anywhere: str, in_traffic: str = NEVER) -> Ruling:
        """Test whether the name matches the first pattern or, in a table of network traffic, the second."""
        pattern = f"{anywhere}|{in_traffic}" if self.in_traffic else anywhere
        return Ruling(self._is_suggestive and is_named(self.name, pattern))

    def is_no_flag(self) -> Ruling:
        return ~self.share("flags", 0.875)

    def mostly_rises(self) -> Ruling:
        return every((self.share("rises", 0.75, 2), above(self.rows, 19)))

    def share(self, sort: str, least: float, pace: float = 1) -> Ruling:
        """Test whether over this share of all rows are of a sort that `_profile` or the summary counts."""
        counts = self._counts if sort in _PROFILED else self.summary.rows
        return above(counts[sort], least * self.rows, pace)

    def distinct_above(self, share: float, count: float = 0) -> Ruling:
        """Test whether there are more distinct words and whole numbers than this share of the rows and this count."""
        bar = share * self.rows + count
        if bar - (self.rows - self.summary.rows["stale"]) >= reach(self.rows):
            return Ruling(False, reach(self.rows))
        return above(self._distinct, bar)

    def mostly_whole(self) -> Ruling:
        """Test whether most of the column's numbers are whole."""
        return above(self._counts["whole"], self.summary.rows["numbers"] / 2)

    def seldom_repeats(self) -> Ruling:
        """Test whether there are more distinct values than half the rows."""
        distinct = count_distinct(self.chunks.map(partial(_hashes, self.position, 1, True)), _DOING)
        return above(distinct, 0.5 * self.rows)

    def has_many_groups(self) -> Ruling:
        """Test whether a fair share of the rows lies outside the few commonest values."""
        own = self.chunks.map(partial(_hashes, self.position, 1, True))
        largest = np.concatenate([np.sort(sizes)[-6:] for _, sizes in tallies(own, _DOING)])
        return above(self.rows - int(np.sort(largest)[-6:].sum()), 0.2 * self.rows)

    def is_crowded(self) -> Ruling:
        """Test whether the whole numbers lie so close that measured ones would often collide."""
        blocks = count_distinct(self.chunks.map(partial(_hashes, self.position, BLOCK, False)), _DOING)
        return ~above(blocks, 0.2 * self.rows)

    def looks_like_ranks(self) -> Ruling:
        """Test whether the numbers stay within twice the number of rows, as ranks do after a split."""
        within_less, within, within_more = (self.share(f"within {times}", 0.8) for times in _TIMES)
        # More or fewer rows move the limit itself, so the margin counts the rows that stay on one side of it.
        firm = within_less if within.holds else within_more
        return Ruling(within.holds, min(firm.margin, reach(self.rows)) if firm.holds == within.holds else 1)

    def fixes_label(self, block: int = 1, most_errors: float = 0.1) -> Ruling:
        """Test whether knowing the value, or its block, leaves few of the errors of guessing the commonest label."""
        return self._predicts(partial(_hashes, self.position, block, True), self._label_hashes, most_errors)

    def is_fixed_by_label(self) -> Ruling:
        return self._predicts(self._label_hashes, partial(_hashes, self.position, 1, True), 0.1)

    def _predicts(self, given: Hashing, target: Hashing, most_errors: float) -> Ruling:
        if self.label is None:
            return Ruling(False)
        right = 0
        for cells, sizes in tallies(self.chunks.map(partial(_pairs, given, target)), _DOING):
            starts = np.unique(cells & _UPPER_HALF, return_index=True)[1]
            right += int(np.maximum.reduceat(sizes, starts).sum()) if len(starts) else 0
        commonest = max(sizes.max(initial=0) for _, sizes in tallies(self.chunks.map(target), _DOING))
        return above(most_errors * (self.rows - commonest), self.rows - right, 1 + most_errors)

    @property
    def _label_hashes(self) -> Hashing:
        label = self.label  # The function goes to the workers, and must not take the table with it.
        return lambda cells: value_hashes(read_label(cast(LabelSchema, label), cells, merge_attacks=False))

    @lazy
    def _distinct(self) -> int:
        return count_distinct(self.chunks.map(partial(_hashes, self.position, 1, False)), _DOING)

    @lazy
    def _counts(self) -> Counter[str]:
        kind = Kind.DATE if self.kind == Kind.DATE else Kind.NUMBER
        profile = partial(_profile, self.position, kind, self.typing.column.second_reading, self.rows)
        return self.chunks.map(profile).reduce(_Profile.merged, _DOING).rows


_TIMES = (1.75, 2, 2.25)
_PROFILED = {
    *("whole", "flags", "high ports", "epochs", "day numbers", "clocks", "small steps", "rises", "falls"),
    *(f"within {times}" for times in _TIMES),
}


def _profile(position: int, kind: Kind, second_reading: bool, rows: int, cells: Cells) -> _Profile:
    values = np.nan_to_num(
        as_numbers(cells.column(position), kind, second_reading), nan=np.nan, posinf=np.nan, neginf=np.nan
    )
    is_whole = values == np.floor(values)
    sorts = {
        "whole": is_whole,
        "flags": (values == 0) | (values == 1),
        "high ports": is_whole & (values >= 1024) & (values < 2**16),
        "epochs": np.any(
            [(values > 9e8 * unit) & (values < 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)], axis=0
        ),
        "day numbers": (values > 32_874) & (values < 55_000),  # A spreadsheet's, from 1990 to 2050.
        "clocks": values % 86_400e6 > 0,
    } | {f"within {times}": (values >= 0) & (values <= times * rows) for times in _TIMES}
    counts = Counter({sort: int(np.count_nonzero(mask)) for sort, mask in sorts.items()})
    return _Profile(counts + _steps(values), values[0], values[-1])


def _steps(values: np.ndarray) -> Counter[str]:
    later, earlier = values[1:], values[:-1]
    is_small = (later > earlier) & (later <= earlier + SMALL_STEP) & (later == np.floor(later))
    sorts = {"small steps": is_small, "rises": later > earlier, "falls": ~(later >= earlier)}
    return Counter({sort: int(np.count_nonzero(mask)) for sort, mask in sorts.items()})


def _hashes(position: int, block: int, every_row: bool, cells: Cells) -> np.ndarray:
    """Hash the words and whole numbers, or with `every_row` all values."""
    column = cells.column(position)
    numbers = as_numbers(column, Kind.NUMBER)
    counts = numbers == np.floor(numbers)
    if every_row:
        numbers = np.where(np.isnan(numbers), as_numbers(column, Kind.DATE), numbers)
    hashes = value_hashes(numbers if block == 1 else np.floor(numbers / block))
    if isinstance(column, Texts) and block == 1:
        is_word = (column.forms == Form.WORD)[column.rows.codes]
        hashes = np.where(is_word, text_hashes(column.texts)[column.rows.codes], hashes)
        counts |= is_word
    return hashes if every_row else hashes[counts]


def _pairs(given: Hashing, target: Hashing, cells: Cells) -> np.ndarray:
    return given(cells) & _UPPER_HALF | target(cells) >> np.uint64(32)
