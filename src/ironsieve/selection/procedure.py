"""Everything that decides a selection but the rows, so that it can be run again on other rows."""

import inspect
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ironsieve.errors import InputError
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.data import Data, as_data
from ironsieve.preparation.options import Preparation
from ironsieve.preparation.problem import Problem
from ironsieve.results.selection import Selection
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import FindsSize, Method, NeedsSize, steps_of
from ironsieve.selection.picks import describe_picks
from ironsieve.selection.registry import find_method, method_name, option_names
from ironsieve.selection.stopping import Auto, Stop, Stopped, Threshold

Size = int | float | str | None
"""A count, a fraction of the columns, "auto", or None for the method's default."""

DEFAULT_K = 10
_STOPPING = ("threshold", "stop")
_PREPARING = list(inspect.signature(Preparation.of).parameters)[1:]
_LOADING = list(inspect.signature(as_data).parameters)[2:]


@dataclass(frozen=True)
class Procedure:
    name: str
    method: Method
    count: int
    """The number of picks or, without `fixed_size`, the most there can be."""
    preparation: Preparation
    count_is_asked: bool = True

    @staticmethod
    def of(
        data: Data, preparation: Preparation, method: str | Method, k: Size, options: Mapping[str, Any]
    ) -> "Procedure":
        """`options` are the method's own, and `threshold` and `stop`."""
        name, found = find_method(method, {key: options[key] for key in options if key not in _STOPPING})
        auto = isinstance(k, str) and k == "auto"
        rules = _stopping_rules(auto, options.get("threshold"), options.get("stop"))
        if auto and isinstance(found, NeedsSize):
            raise InputError(f"{name} makes k clusters, so k must be a count or a fraction.")
        ends = isinstance(found, FindsSize) or (bool(rules) and not isinstance(found, NeedsSize))
        open_ended, width = auto or (k is None and ends), data.features.width
        count = width if open_ended else feature_count(k, width, len(preparation.include))
        return Procedure(name, Stopped(found, rules) if rules else found, count, preparation, not open_ended)

    @property
    def fixed_size(self) -> bool:
        """Whether the number of picks was set beforehand, rather than by the rows."""
        return not isinstance(self.method, Stopped | FindsSize)

    @property
    def unstopped(self) -> Method:
        """The method without its stopping rules."""
        return self.method.method if isinstance(self.method, Stopped) else self.method

    def with_schema_of(self, problem: Problem) -> "Procedure":
        return replace(self, preparation=replace(self.preparation, identifiers=problem.identifiers))

    def steps(self, problem: Problem) -> list[Step]:
        return self._steps_and_reason(problem.defended)[0]

    def _steps_and_reason(self, problem: Problem) -> tuple[list[Step], str | None]:
        source, steps = steps_of(self.method, problem, self.count), []
        try:
            for _ in range(self.count):
                steps.append(next(source))
        except StopIteration as end:
            return steps, end.value
        return steps, None

    def picks(self, problem: Problem) -> list[int]:
        return [step.column for step in self.steps(problem)]

    def size(self, problem: Problem) -> int:
        """How many picks to reckon with."""
        return self.count if self.fixed_size else max(1, len(self.steps(problem)))

    def run(self, data: Data, workers: Workers) -> list[int]:
        return self.picks(Problem(data, self.preparation, workers))

    def selection(self, problem: Problem, cumulative: bool = False) -> Selection:
        data, distrusted, problem = problem.data, problem.distrusted, problem.defended
        (steps, reason), notes = self._steps_and_reason(problem), data.notes
        if problem.cap:
            notes += (f"No source weighs more than {problem.cap:,} rows.",)
        if self.preparation.robust:
            notes += (f"Distrusted, and left out, {len(distrusted):,} of {data.rows:,} rows.",)
        if len(steps) < self.count:
            why = (
                f"the other {len(problem.reasons):,} columns were set aside"
                if len(steps) == problem.usable.sum()
                else reason or f"{self.name} found no use for more"
            )
            asked = f"Only {len(steps):,} of the {self.count:,} features could be picked"
            notes += (f"{asked if self.count_is_asked else f'Stopped at {len(steps):,} feature(s)'}: {why}.",)
        picks, remarks = describe_picks(problem, steps, cumulative)
        return Selection(
            method=self.name,
            features=picks,
            rows=data.features.rows,
            columns=data.features.width,
            label=data.label_name,
            classes=problem.sample.label.levels,
            label_entropy=problem.sample.label_entropy,
            bins=problem.rule.name,
            n_bins=problem.rule.most_bins,
            set_aside=problem.set_aside,
            notes=notes + remarks,
            distrusted=tuple((distrusted if data.positions is None else data.positions[distrusted]).tolist()),
            layout=data.table.layout if data.table else None,
        )


def procedures_for(
    data: Data,
    preparation: Preparation,
    methods: Iterable[str | Method],
    k: Size,
    options: Mapping[str, Any],
) -> list[Procedure]:
    """Each option goes to the methods that have it."""
    named: dict[str, str | Method] = {}
    for method in methods:
        name = method_name(method)
        given = name if isinstance(method, str) else method
        if named.setdefault(name, given) != given:
            raise InputError(f"Two methods are called {name!r}. Give each Criterion its own name.")
    accepted = {name: [*option_names(method), *_STOPPING] for name, method in named.items()}
    if stray := [option for option in options if not any(option in names for names in accepted.values())]:
        raise InputError(f"None of the methods has an option {stray[0]!r}.")
    return [
        Procedure.of(
            data, preparation, named[name], k, {key: options[key] for key in options if key in names}
        )
        for name, names in accepted.items()
    ]


def _stopping_rules(auto: bool, threshold: float | None, stop: Stop | None) -> tuple[Stop, ...]:
    if stop is not None and not callable(stop):
        raise InputError(f"stop must be a function of (problem, picks so far, next step); got {stop!r}.")
    rules = (None if threshold is None else Threshold(threshold), stop, Auto() if auto else None)
    return tuple(filter(None, rules))


def prepare(
    X: Any, y: Any, options: Mapping[str, Any], data: Data | None = None
) -> tuple[Data, Preparation, dict[str, Any]]:
    """Use those of `select`'s options that concern the rows and columns, and return the method's own."""
    data = data or as_data(X, y, **{name: options[name] for name in _LOADING if name in options})
    preparation = Preparation.of(data, **{name: options[name] for name in _PREPARING if name in options})
    return (
        data,
        preparation,
        {name: value for name, value in options.items() if name not in _LOADING + _PREPARING},
    )


def feature_count(k: Size, columns: int, forced: int) -> int:
    if k is None:
        return min(max(DEFAULT_K, forced), columns)
    if isinstance(k, Integral) and not isinstance(k, bool):
        count = int(k)
        if not 1 <= count <= columns:
            raise InputError(f"k must be from 1 to the {columns:,} feature(s) of X; got {k}.")
    elif isinstance(k, Real) and not isinstance(k, bool) and 0 < k <= 1:
        count = max(1, math.floor(round(k * columns, 6)))  # 0.29 * 100 is 28.999...
    else:
        raise InputError(
            f"k must be a whole number, a fraction above 0 and at most 1.0, or 'auto'; got {k!r}."
        )
    if count < forced:
        raise InputError(f"k is {count}, but {forced} columns are to be included.")
    return count
