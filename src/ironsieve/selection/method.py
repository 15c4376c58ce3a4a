"""What a method is, and how it says who decides the size of its result."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass

from ironsieve.preparation.problem import Problem
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.greedy import Step, greedy_steps

Picker = Callable[[Problem, int], Iterable[Step]]
Method = Criterion | Picker
"""A greedy criterion, or any function that yields picks for a problem, given how many are wanted."""

Steps = Generator[Step, None, str | None]
"""A method that runs out of picks may return the reason."""


@dataclass(frozen=True)
class _Marked:
    steps: Picker

    def __call__(self, problem: Problem, k: int) -> Iterable[Step]:
        return self.steps(problem, k)


class FindsSize(_Marked):
    """Ends by itself, so that k is only an upper limit."""


class NeedsSize(_Marked):
    """Has no order of picks to cut short: each k gives another answer."""


def steps_of(method: Method, problem: Problem, k: int) -> Iterator[Step]:
    if isinstance(method, Criterion):
        return greedy_steps(method, problem, k)
    return iter(method(problem, k) if problem.usable.any() else ())
