"""Columns that are not candidates, and why."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from ironsieve.lazy import lazy

MOST_IN_JSON = 10_000
_MOST_LISTED = 12


class Reason(str):
    """Why a column is set aside. It reads as a phrase, and a program tests its attributes.

    Attributes:
        kind: A short name that does not change, such as "address" or "copy".
        is_leak: Whether the column tells how the data was gathered, rather than what the rows are like.
    """

    kind: str
    is_leak: bool

    def __new__(cls, kind: str, phrase: str = "", is_leak: bool = False) -> "Reason":
        reason = super().__new__(cls, phrase or kind)
        reason.kind = kind
        reason.is_leak = is_leak
        return reason


ROW_NUMBER = Reason("row number", is_leak=True)
SAVED_INDEX = Reason("saved index", is_leak=True)
FLOW_ID = Reason("flow id", is_leak=True)
IDENTIFIER = Reason("identifier", "identifier: its values seldom repeat", True)
SUBJECT_ID = Reason("subject id", "subject id: all rows of a subject have one label", True)
ADDRESS = Reason("address", "address: tells the machine, not the behaviour", True)
SOURCE_PORT = Reason("source port", "source port: picked at random by the sender", True)
TIMESTAMP = Reason("timestamp", "timestamp: tells when the rows were gathered", True)
SECOND_LABEL = Reason("second label", is_leak=True)
LABEL_COPY = Reason(SECOND_LABEL.kind, "second label: the label itself, or the label on another scale", True)
SEQUENCE_NUMBER = Reason("sequence number", "sequence number: tells the connection, not the behaviour", True)
CHECKSUM = Reason("checksum", "checksum: tells the packet, not the behaviour", True)
NESTED = Reason("nested", "holds lists or records")
NAMELESS = Reason("nameless", "has no name and hardly a value")
DROPPED = Reason("dropped", "dropped on request")
SOURCES = Reason("sources", "names the sources")
CONSTANT = Reason("constant")
ONE_BIN = Reason("one bin", "falls in one bin")
ALL_RARE = Reason("all rare", "every category is rare")
UNKNOWN = Reason("unknown", "not in the saved schema")
UNUSED = Reason("unused")
"""For a column that is not worth reporting, such as the empty one that trailing delimiters make."""


class SetAside(NamedTuple):
    """A column that was not a candidate, and why."""

    name: Hashable
    """The column's name."""
    reason: Reason
    """Why it was set aside."""


@dataclass(frozen=True, eq=False, repr=False)
class SetAsideColumns(Sequence[SetAside]):
    """Acts as a tuple of `SetAside`. Each is made when it is asked for, since a sparse table can have millions."""

    outside: tuple[SetAside, ...]
    """The columns of a file that are not in X. They come first."""
    names: Sequence[Hashable]
    """Of all columns of X."""
    is_candidate: np.ndarray
    reasons: Mapping[int, Reason]
    copies: Mapping[int, int]
    """The original of each copy. A column that is neither here nor in `reasons` is constant."""

    @lazy
    def _columns(self) -> np.ndarray:
        return np.flatnonzero(~self.is_candidate)

    def _described(self, column: int) -> SetAside:
        reason = self.reasons.get(column)
        if reason is None and column in self.copies:
            reason = Reason("copy", f"splits the rows exactly as {self.names[self.copies[column]]} does")
        return SetAside(self.names[column], reason or CONSTANT)

    def __len__(self) -> int:
        return len(self.outside) + len(self._columns)

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        if isinstance(index, range):
            return tuple(self[each] for each in index)
        inside = index - len(self.outside)
        return self.outside[index] if inside < 0 else self._described(int(self._columns[inside]))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, tuple | SetAsideColumns)
            and len(self) == len(other)
            and all(map(eq, self, other))
        )

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return (
            repr(tuple(self)) if len(self) <= MOST_IN_JSON else f"<{len(self):,} columns that are set aside>"
        )

    def without(self, columns: list[int]) -> "SetAsideColumns":
        """Leave out the columns at these positions in X."""
        is_candidate = self.is_candidate.copy()
        is_candidate[columns] = True
        return replace(self, is_candidate=is_candidate)

    def widened(self, columns: np.ndarray, names: Sequence[Hashable], stand_in: int) -> "SetAsideColumns":
        """Restate it for a wider X, in which ours are these `columns` and all others are like our `stand_in`."""
        is_candidate = np.full(len(names), self.is_candidate[stand_in])
        is_candidate[columns] = self.is_candidate
        places = columns.tolist()
        reasons = {places[column]: reason for column, reason in self.reasons.items()}
        copies = {places[copy]: places[original] for copy, original in self.copies.items()}
        return replace(self, names=names, is_candidate=is_candidate, reasons=reasons, copies=copies)


def leaks_among(set_aside: Sequence[SetAside]) -> tuple[SetAside, ...]:
    """Keep the columns that were set aside as leaks."""
    if isinstance(set_aside, SetAsideColumns):
        explained = (column for column in sorted(set_aside.reasons) if not set_aside.is_candidate[column])
        set_aside = (*set_aside.outside, *map(set_aside._described, explained))
    return tuple(column for column in set_aside if column.reason.is_leak)


def remarks_on(set_aside: Sequence[SetAside], notes: tuple[str, ...]) -> list[str]:
    """Word what was set aside as one sentence, followed by the notes."""
    listed = [f"{name} ({reason})" for name, reason in set_aside[:_MOST_LISTED]]
    if (more := len(set_aside) - len(listed)) > 0:
        listed.append(f"and {more:,} more" + ", which --json lists" * (len(set_aside) <= MOST_IN_JSON))
    return [*([f"Set aside: {'; '.join(listed)}."] if listed else []), *notes]
