"""Columns that are not candidates, and why."""

from collections.abc import Hashable
from typing import NamedTuple

_MOST_LISTED = 12


class SetAside(NamedTuple):
    """A column that was not a candidate, and why."""

    name: Hashable
    reason: str


def remarks_on(set_aside: tuple[SetAside, ...], notes: tuple[str, ...]) -> list[str]:
    listed = [f"{name} ({reason})" for name, reason in set_aside[:_MOST_LISTED]]
    if (more := len(set_aside) - len(listed)) > 0:
        listed.append(f"and {more:,} more, which --json lists")
    return [*([f"Set aside: {'; '.join(listed)}."] if listed else []), *notes]
