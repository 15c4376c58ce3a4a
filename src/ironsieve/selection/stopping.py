"""Rules that end a selection by looking at the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError, check_number
from ironsieve.preparation.problem import Problem
from ironsieve.selection.greedy import TIE, Step
from ironsieve.selection.method import Method, Steps, steps_of

Stop = Callable[[Problem, Sequence[int], Step], str | bool | None]
"""Given the picks so far and the next one: why to stop before it, or None to go on."""

_MOST_LONE_ROWS = 0.2


@dataclass(frozen=True)
class Threshold:
    score: float

    def __post_init__(self) -> None:
        check_number("threshold", self.score, -1e300)

    def __call__(self, problem: Problem, _: Sequence[int], step: Step) -> str | None:
        if step.score >= self.score - TIE:
            return None
        name = problem.data.features.name(step.column)
        return f"the next, {name}, scores {step.score:.4g}, below the threshold of {self.score:g}"


@dataclass(frozen=True)
class Auto:
    """Stop when the next feature adds no more than chance, or too little to matter."""

    level: float = 0.01
    """The risk, at each step, of taking any one of the remaining columns if all are noise."""
    least: float = 0.005
    """The share of the label's entropy that a feature must add."""

    def __post_init__(self) -> None:
        check_number("level", self.level, 1e-12, 0.5)
        check_number("least", self.least, 0, 1)

    def __call__(self, problem: Problem, picked: Sequence[int], step: Step) -> str | None:
        from ironsieve.selection.chance import Evidence

        name = problem.data.features.name(step.column)
        sample, earlier = problem.sample.jointly([*picked, step.column])
        if len(earlier) <= len(picked):
            raise InputError(
                f"After {len(picked)} picks, k='auto' needs the rows in memory: too many of them differ. Give k "
                "as a number, or a threshold."
            )
        column = earlier.pop()
        blocks = reduce(Partition.join, earlier, sample.whole)
        level = self.level / (np.count_nonzero(problem.usable) - len(picked))

        def added(given: Partition) -> float:
            return sample.information(given.join(column)) - sample.information(given)

        # The table of all picks soon runs out of rows, so a feature may also prove itself beside each one.
        jointly = Evidence.of(sample, column, blocks).beats_chance(level)
        if not jointly and not (
            len(earlier) > 1 and all(Evidence.of(sample, column, one).beats_chance(level) for one in earlier)
        ):
            return f"the next, {name}, adds no more than chance" if picked else "nothing beats chance"
        sizes = blocks.sizes(sample.row_weights)
        sparse = not jointly and np.count_nonzero(sizes <= 1) > _MOST_LONE_ROWS * sizes.sum()
        share = (min(map(added, earlier)) if sparse else added(blocks)) / sample.label_entropy
        if share < self.least:
            return f"the next, {name}, adds {max(0, share):.2%} of the label's entropy, too little to matter"
        return None


@dataclass(frozen=True)
class Stopped:
    """A method that ends at the first pick to which a rule objects. Included columns always stay."""

    method: Method
    rules: tuple[Stop, ...]

    def __call__(self, problem: Problem, k: int) -> Steps:
        steps = steps_of(self.method, problem, k)
        picked: list[int] = []
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                return end.value
            for rule in () if step.column in problem.preparation.include else self.rules:
                if why := rule(problem, tuple(picked), step):
                    return why if isinstance(why, str) else "the stopping rule was met"
            picked.append(step.column)
            yield step
