"""The tests that the rules in `leaks` put to a column. Most take a pass over the chunks, and run only if asked."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ironsieve.schema.cells import Cells, as_numbers
from ironsieve.schema.hashes import count_distinct, tallies, text_hashes, value_hashes
from ironsieve.schema.labels import read_label
from ironsieve.schema.rulings import Ruling, above, every, some
from ironsieve.schema.schema import ColumnSchema, Kind, LabelSchema, reach
from ironsieve.schema.summary import ColumnSummary
from ironsieve.schema.survey import Survey
from ironsieve.schema.texts import Form, Texts
from ironsieve.schema.vocabulary import IN_TRAFFIC, NAMES, is_named

_DOING = "Looking for leaks"

Hashing = Callable[[Cells], np.ndarray]
Sort = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Tells which rows are of a sort, from their values and those of the rows before them."""


@dataclass
class Suspect:
    """One column of a table, and how it is read."""

    survey: Survey
    position: int
    name: Hashable
    summary: ColumnSummary
    schema: ColumnSchema
    label: LabelSchema | None
    in_traffic: bool

    @property
    def holds_dates(self) -> bool:
        """Dates are dates here even if they are read as names, because their order of day and month is unknown."""
        return 2 * self.summary.rows["dates"] > self.summary.present

    def hashes(self, block: int = 1, every_row: bool = True) -> Hashing:
        """Make a function that hashes the values or their blocks. It goes to the workers, without the table."""
        return partial(_hashes, self.position, block, every_row)

    def count(self, sort: Sort) -> int:
        """Count the rows of a sort."""
        kind = Kind.DATE if self.holds_dates else Kind.NUMBER
        each = self.survey.chunks.map(partial(_count, sort, self.position, kind, self.schema.second_reading))
        counts, firsts, lasts = np.array(each.listed(_DOING)).T
        return int(counts.sum() + sort(firsts, np.append(np.nan, lasts[:-1])).sum())


Test = Callable[[Suspect], Ruling]


def all_of(*tests: Test) -> Test:
    """Give the cheapest test first, since the later ones do not run once one has clearly failed."""
    return lambda column: every((test(column) for test in tests), reach(column.survey.rows))


def any_of(*tests: Test) -> Test:
    return lambda column: some((test(column) for test in tests), reach(column.survey.rows))


def no(test: Test) -> Test:
    return lambda column: ~test(column)


def given(fact: Callable[[Suspect], object]) -> Test:
    """Test something that no row can change, or that another decision's margin covers."""
    return lambda column: Ruling(bool(fact(column)))


def spelled(pattern: str, in_traffic: str | None = None) -> Test:
    """Test whether the name matches a pattern or, in a table of network traffic, the second."""
    wider = f"{pattern}|{in_traffic}" if in_traffic else pattern
    return lambda column: Ruling(is_named(column.name, wider if column.in_traffic else pattern))


def named(thing: str) -> Test:
    """Test whether the name suggests one of the things in `vocabulary`."""
    return spelled(NAMES[thing], IN_TRAFFIC.get(thing))


def rows_from(least: int) -> Test:
    return lambda column: above(column.survey.rows, least - 1)


def holds(sort: str, least: float) -> Test:
    """Test whether over this share of the rows are of a sort that the summary counts."""
    return lambda column: above(column.summary.rows[sort], least * column.survey.rows)


def share(sort: Sort, least: float, pace: float = 1) -> Test:
    """Test whether over this share of the rows are of a sort. The pace is 2 if it looks at the row before."""
    return lambda column: above(column.count(sort), least * column.survey.rows, pace)


def distinct_above(least: float, more: int = 0, block: int = 1, every_row: bool = False) -> Test:
    """Test whether the distinct values outnumber this share of the rows, and some more.

    Only words and whole numbers count, or their blocks, unless `every_row` is set.
    """

    def test(column: Suspect) -> Ruling:
        survey, words = column.survey, column.summary.words
        if words and words.total() == column.summary.present and not every_row:
            return above(len(words), least * survey.rows + more)
        hashes = survey.chunks.map(column.hashes(block, every_row))
        return above(count_distinct(hashes, _DOING), least * survey.rows + more)

    return test


def has_many_groups(column: Suspect) -> Ruling:
    """Test whether a fair share of the rows lies outside the six commonest values."""
    rows = column.survey.rows
    return above(rows - _commonest(column.survey, column.hashes(), 6), 0.2 * rows)


def looks_like_ranks(column: Suspect) -> Ruling:
    """Test whether the numbers stay within twice the number of rows, as ranks do after a split."""
    rows = column.survey.rows

    def within(times: float) -> Ruling:
        return share(lambda value, _: (value >= 0) & (value <= times * rows), 0.8)(column)

    # More or fewer rows move the limit itself, so the margin counts the rows that stay on one side of it.
    firm = within(1.75 if (are_within := within(2).holds) else 2.25)
    return Ruling(are_within, min(firm.margin, reach(rows)) if firm.holds == are_within else 1)


def predicts(column: Suspect, block: int = 1, most_errors: float = 0.1, is_given: bool = True) -> Ruling:
    """Test whether knowing the value, or its block, leaves few of the errors of guessing the commonest label.

    Without `is_given`, it is the label that is known and the value that is guessed.
    """
    if (label := column.label) is None:
        return Ruling(False)
    own, labels = column.hashes(block), partial(_label_hashes, label)
    known, guessed = (own, labels) if is_given else (labels, own)
    survey, right = column.survey, 0
    for pairs, sizes in tallies(
        survey.chunks.map(lambda cells: known(cells) >> 32 << 32 | guessed(cells) >> 32), _DOING
    ):
        right += int(np.maximum.reduceat(sizes, np.unique(pairs >> 32, return_index=True)[1]).sum())
    errors = survey.rows - _commonest(survey, guessed, 1)
    return above(most_errors * errors, survey.rows - right, 1 + most_errors)


def _commonest(survey: Survey, hashed: Hashing, count: int) -> int:
    """Count the rows of the few commonest values."""
    largest = [np.sort(sizes)[-count:] for _, sizes in tallies(survey.chunks.map(hashed), _DOING)]
    return int(np.sort(np.concatenate(largest))[-count:].sum())


def _count(
    sort: Sort, position: int, kind: Kind, second_reading: bool, cells: Cells
) -> tuple[int, float, float]:
    """Count in a chunk's rows after the first. Also give its first value and its last."""
    values = as_numbers(cells.column(position), kind, second_reading)
    values = np.where(np.isfinite(values), values, np.nan)
    return int(np.count_nonzero(sort(values[1:], values[:-1]))), values[0], values[-1]


def _label_hashes(label: LabelSchema, cells: Cells) -> np.ndarray:
    return value_hashes(read_label(label, cells, merge_attacks=False))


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
