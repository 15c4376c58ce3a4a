"""The guard of `update`, in the form in which an attacker can try poison on it."""

from collections.abc import Sequence
from typing import NamedTuple

from ironsieve.production.gate import Gate
from ironsieve.production.guard import revise
from ironsieve.table.problem import Problem


class Guard(NamedTuple):
    """Turns a method's fresh picks into those that an update of the `saved` ones gives.

    It is a first update, with the default limit on picks and no columns that go together.
    """

    saved: Sequence[int]
    hostile: int | float

    def __call__(self, problem: Problem, fresh: list[int]) -> list[int]:
        # An attacker may see fewer rows than the victim expects to be hostile.
        hostile = min(self.hostile, problem.data.rows - 1)
        return revise(Gate(problem, hostile, also={*self.saved, *fresh}), self.saved, fresh).picks
