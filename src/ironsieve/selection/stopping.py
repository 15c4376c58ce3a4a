"""Rules that end a selection by looking at the data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError, check_number
from ironsieve.info.joint import Known
from ironsieve.selection.chance import LEVEL, log_p_of
from ironsieve.selection.greedy import TIE, Step
from ironsieve.selection.method import Method, Steps, steps_of
from ironsieve.table.problem import Problem

Stop = Callable[[Problem, Sequence[int], Step], str | bool | None]
"""Given the picks so far and the next one: why to stop before it, or None to go on."""

_MOST_LONE_ROWS = 0.2
_MOST_CELLS = 2**21


@dataclass(frozen=True)
class Threshold:
    """Stop when the next feature's score is below this one."""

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
    """The rule behind k="auto": refuse a feature that adds no more than chance, or too little to matter.

    Attributes:
        level: The share of the picks that may be noise, which is also the risk of picking from pure noise.
        least: The share of the label's entropy that a feature must add.
        patience: The selection ends once this many features in a row are refused.

    >>> import ironsieve as iv
    >>> X = np.random.default_rng(0).normal(size=(500, 8))
    >>> iv.select(X, X[:, 3] > 0, stop=iv.Auto(least=0.05)).indices
    [3]
    """

    level: float = LEVEL
    least: float = 0.005
    patience: int = 3

    def __post_init__(self) -> None:
        check_number("level", self.level, 1e-12, 0.5)
        check_number("least", self.least, 0, 1)
        check_number("patience", self.patience, 1, whole=True)

    def __call__(self, problem: Problem, picked: Sequence[int], step: Step) -> str | None:
        name = problem.data.features.name(step.column)
        sample, earlier = problem.sample.jointly([*picked, step.column])
        if len(earlier) <= len(picked):
            raise InputError(
                f"After {len(picked)} picks, k='auto' needs the rows in memory: too many of them differ. Give k "
                "as a number, or a threshold."
            )
        column = earlier.pop()
        blocks = reduce(Partition.join, earlier, sample.whole)
        # As in Benjamini and Hochberg's rule, each find makes room for more risk.
        level = self.level * (len(picked) + 1) / np.count_nonzero(problem.usable)

        def beats_chance_beside(known: Partition) -> bool:
            if known.levels * sample.label.levels * column.levels > _MOST_CELLS:
                return False
            cells = Partition.of(known.cells(sample.label), known.levels * sample.label.levels)
            table = cells.against(column, sample.row_weights).reshape(known.levels, -1, column.levels, 1)
            return log_p_of(problem, table, np.array([step.column]))[0] < math.log(level)

        # The table of all picks soon runs out of rows, so a feature may also prove itself beside each one.
        jointly = beats_chance_beside(blocks)
        if not jointly and not (len(earlier) > 1 and all(map(beats_chance_beside, earlier))):
            return f"the next, {name}, adds no more than chance" if picked else "nothing beats chance"
        sizes = blocks.sizes(sample.row_weights)
        sparse = not jointly and np.count_nonzero(sizes <= 1) > _MOST_LONE_ROWS * sizes.sum()
        nothing = Known.nothing(sample)
        gain = min(nothing.after(known).gain(column) for known in (earlier if sparse else [blocks]))
        share = gain / sample.label_entropy
        if share < self.least:
            return f"the next, {name}, adds {share:.2%} of the label's entropy, too little to matter"
        return None


@dataclass(frozen=True)
class Stopped:
    """A method that ends when a rule objects. `Auto` first passes over a few picks. Included columns always stay."""

    method: Method
    rules: tuple[Stop, ...]

    def __call__(self, problem: Problem, k: int) -> Steps:
        steps = steps_of(self.method, problem, k)
        picked: list[int] = []
        refusals: list[str] = []
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                return refusals[0] if refusals else end.value
            for rule in () if step.column in problem.preparation.include else self.rules:
                if why := rule(problem, tuple(picked), step):
                    refusals.append(why if isinstance(why, str) else "the stopping rule was met")
                    if len(refusals) >= (rule.patience if isinstance(rule, Auto) else 1):
                        return refusals[0]
                    break
            else:
                refusals.clear()
                picked.append(step.column)
                yield step
