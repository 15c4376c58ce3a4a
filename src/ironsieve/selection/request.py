"""What the user asks of a method that searches with a held-out detector, and what any method finds."""

from collections.abc import Collection
from typing import NamedTuple

from ironsieve.heldout.forgeable import Attacker
from ironsieve.selection.budget import Budget
from ironsieve.selection.curve import Curve
from ironsieve.selection.greedy import Step


class Request(NamedTuple):
    """The fewest and the most picks, the columns that go together, what may be spent, and whom to withstand."""

    least: int
    most: int
    bundles: tuple[tuple[int, ...], ...] = ()
    budget: Budget | None = None
    attacker: Attacker | None = None
    compares: bool = False
    """Whether all columns are scored even though the size does not depend on that."""


class Found(NamedTuple):
    """A method's picks.

    Attributes:
        reason: Why there are no more, if the method ended by itself.
        proven: The picks that were seen to beat chance on held-out rows.
    """

    steps: list[Step]
    reason: str | None = None
    curve: Curve | None = None
    proven: Collection[int] = ()
