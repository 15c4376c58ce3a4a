"""Everything that decides a selection but the rows, so that it can be run again on other rows."""

import inspect
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from numbers import Integral, Real
from typing import Any

from ironsieve.counting.partition import Partition
from ironsieve.counting.workers import Workers
from ironsieve.errors import InputError
from ironsieve.preparation.data import Data, as_data
from ironsieve.preparation.problem import Preparation, Problem
from ironsieve.results.selection import Pick, Selection
from ironsieve.selection.criterion import Criterion
from ironsieve.selection.greedy import TIE, Step, greedy_steps
from ironsieve.selection.registry import Method, find_method, method_name, option_names

DEFAULT_K = 10
_PREPARING = list(inspect.signature(Preparation.of).parameters)[1:]
_LOADING = list(inspect.signature(as_data).parameters)[2:]


@dataclass(frozen=True)
class Recipe:
    name: str
    method: Method
    count: int
    preparation: Preparation

    @staticmethod
    def of(
        data: Data, preparation: Preparation, method: str, k: int | float | None, options: Mapping[str, Any]
    ) -> "Recipe":
        count = feature_count(k, data.features.width, len(preparation.include))
        return Recipe(*find_method(method, options), count, preparation)

    def with_schema_of(self, problem: Problem) -> "Recipe":
        return replace(self, preparation=replace(self.preparation, identifiers=problem.identifiers))

    def steps(self, problem: Problem) -> list[Step]:
        problem = problem.defended
        if isinstance(self.method, Criterion):
            return list(islice(greedy_steps(self.method, problem, self.count), self.count))
        return list(islice(self.method(problem, self.count), self.count)) if problem.usable.any() else []

    def picks(self, problem: Problem) -> list[int]:
        return [step.column for step in self.steps(problem)]

    def run(self, data: Data, workers: Workers) -> list[int]:
        return self.picks(Problem(data, self.preparation, workers))

    def selection(self, problem: Problem, cumulative: bool = False) -> Selection:
        data, distrusted, problem = problem.data, problem.distrusted, problem.defended
        steps, notes = self.steps(problem), data.notes
        if problem.cap:
            notes += (f"No source weighs more than {problem.cap:,} rows.",)
        if self.preparation.robust:
            notes += (f"Distrusted, and left out, {len(distrusted):,} of {data.rows:,} rows.",)
        if len(steps) < self.count:
            why = (
                f"the other {len(problem.reasons):,} columns were set aside"
                if len(steps) == problem.usable.sum()
                else f"{self.name} found no use for more"
            )
            notes += (f"Only {len(steps):,} of the {self.count:,} features could be picked: {why}.",)
        return Selection(
            method=self.name,
            features=_picks(problem, steps, cumulative),
            rows=data.features.rows,
            columns=data.features.width,
            label=data.label_name,
            classes=problem.sample.label.levels,
            label_entropy=problem.sample.label_entropy,
            bins=problem.rule.name,
            n_bins=problem.rule.most_bins,
            set_aside=problem.set_aside,
            notes=notes,
            distrusted=tuple((distrusted if data.positions is None else data.positions[distrusted]).tolist()),
        )


def recipes_for(
    data: Data,
    preparation: Preparation,
    methods: Iterable[str],
    k: int | float | None,
    options: Mapping[str, Any],
) -> list[Recipe]:
    """Each option goes to the methods that have it."""
    accepted = {name: option_names(name) for name in map(method_name, methods)}
    if stray := [option for option in options if not any(option in names for names in accepted.values())]:
        raise InputError(f"None of the methods has an option {stray[0]!r}.")
    return [
        Recipe.of(
            data, preparation, name, k, {option: options[option] for option in options if option in names}
        )
        for name, names in accepted.items()
    ]


def prepare(X: Any, y: Any, options: Mapping[str, Any]) -> tuple[Data, Preparation, dict[str, Any]]:
    """Use those of `select`'s options that concern the rows and columns, and return the method's own."""
    data = as_data(X, y, **{name: options[name] for name in _LOADING if name in options})
    preparation = Preparation.of(data, **{name: options[name] for name in _PREPARING if name in options})
    return (
        data,
        preparation,
        {name: value for name, value in options.items() if name not in _LOADING + _PREPARING},
    )


def feature_count(k: int | float | None, columns: int, forced: int) -> int:
    if k is None:
        return min(max(DEFAULT_K, forced), columns)
    if isinstance(k, Integral) and not isinstance(k, bool):
        count = int(k)
        if not 1 <= count <= columns:
            raise InputError(f"k must be from 1 to the {columns:,} feature(s) of X; got {k}.")
    elif isinstance(k, Real) and not isinstance(k, bool) and 0 < k <= 1:
        count = max(1, math.floor(round(k * columns, 6)))  # 0.29 * 100 is 28.999...
    else:
        raise InputError(f"k must be a whole number, or a fraction above 0 and at most 1.0; got {k!r}.")
    if count < forced:
        raise InputError(f"k is {count}, but {forced} columns are to be included.")
    return count


def _picks(problem: Problem, steps: list[Step], cumulative: bool) -> tuple[Pick, ...]:
    columns = [step.column for step in steps]
    name, table = problem.data.features.name, problem.data.table
    joint = _joint_information(problem, columns) if cumulative else [None] * len(steps)
    return tuple(
        Pick(
            name(column),
            column,
            0.0 if -1e-12 < score < 1e-12 else score,
            relevance,
            None if rival == -math.inf else 0.0 if -TIE <= score - rival <= TIE else score - rival,
            so_far,
            table.file_columns[column] if table else None,
        )
        for (column, score, rival), relevance, so_far in zip(
            steps, problem.entropies.relevance[columns].tolist(), joint, strict=True
        )
    )


def _joint_information(problem: Problem, columns: list[int]) -> Iterator[float]:
    sample = problem.sample
    return map(sample.information, accumulate(map(sample.codes.column, columns), Partition.join))
