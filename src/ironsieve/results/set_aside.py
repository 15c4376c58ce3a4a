"""Columns that are not candidates, and why."""

from collections.abc import Hashable
from typing import NamedTuple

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
NESTED = Reason("nested", "holds lists or records")
NAMELESS = Reason("nameless", "has no name and hardly a value")
DROPPED = Reason("dropped", "dropped on request")
SOURCES = Reason("sources", "names the sources")
CONSTANT = Reason("constant")
ONE_BIN = Reason("one bin", "falls in one bin")
ALL_RARE = Reason("all rare", "every category is rare")


class SetAside(NamedTuple):
    """A column that was not a candidate, and why."""

    name: Hashable
    reason: Reason


def remarks_on(set_aside: tuple[SetAside, ...], notes: tuple[str, ...]) -> list[str]:
    """Word what was set aside as one sentence, followed by the notes."""
    listed = [f"{name} ({reason})" for name, reason in set_aside[:_MOST_LISTED]]
    if (more := len(set_aside) - len(listed)) > 0:
        listed.append(f"and {more:,} more, which --json lists")
    return [*([f"Set aside: {'; '.join(listed)}."] if listed else []), *notes]
