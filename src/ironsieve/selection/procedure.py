"""Everything that decides a selection but the rows, so that it can be run again on other rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from ironsieve.errors import InputError
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.progress import working
from ironsieve.schema.matching import columns_of_x
from ironsieve.schema.schema import Schema
from ironsieve.selection.basis import Basis, Settings
from ironsieve.selection.criterion import Pair
from ironsieve.selection.greedy import Step
from ironsieve.selection.measures import counts_of, overheard
from ironsieve.selection.method import Method, Picker, Steps, as_picker, steps_of
from ironsieve.selection.options import Options, method_options, with_defaults
from ironsieve.selection.picks import describe_picks
from ironsieve.selection.registry import check_options, find_method, method_name, option_names
from ironsieve.selection.result import Selection
from ironsieve.selection.scale import load
from ironsieve.selection.settings import settings_of
from ironsieve.selection.stopping import Auto, Stop, Stopped, Threshold
from ironsieve.selection.together import Bundles, bundled, count_of_picks, find_bundles
from ironsieve.table.data import Data
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem

Size = int | float | str | None
"""A count, a fraction of the columns, "auto", "all", or None for the method's default."""

DEFAULT_K = 10


@dataclass(frozen=True)
class Procedure:
    """A method with its options, its size and its way of preparing rows."""

    name: str
    method: Method
    count: int
    """The number of picks or, without `fixed_size`, the most there can be."""
    preparation: Preparation
    count_is_asked: bool = True
    has_own_size: bool = False
    """Whether the method needs no k."""
    settings: Settings = field(default=Settings({}), compare=False)
    bundles: Bundles = ()

    @staticmethod
    def of(
        data: Data, preparation: Preparation, method: str | Method, k: Size, options: Options
    ) -> "Procedure":
        """Make the method, and settle when it stops."""
        name, found = find_method(method, method_options(options))
        picker = as_picker(found)
        auto = isinstance(k, str) and k == "auto"
        if auto and picker.needs_size:
            raise InputError(f"{name} gives another answer for each k, so k must be a count or a fraction.")
        if auto and picker.auto_steps:
            found = replace(picker, steps=picker.auto_steps, finds_size=True)
        rules = _stopping_rules(auto and not picker.auto_steps, options.get("threshold"), options.get("stop"))
        ends = picker.finds_size or (bool(rules) and not picker.needs_size)
        open_ended = auto or (k is None and ends)
        width = data.features.width
        bundles = find_bundles(options["together"], data.features) if options.get("together") else ()
        count = width if open_ended else feature_count(k, width, count_of_picks(preparation.include, bundles))
        stopped = Stopped(found, rules) if rules else found
        settings = settings_of(method, k, options, data, preparation, bundles)
        procedure = Procedure(
            name, stopped, count, preparation, not open_ended, picker.finds_size, settings, bundles
        )
        return procedure._on_bundles(bundles, width) if bundles else procedure

    def with_steps(self, steps: list[Step]) -> "Procedure":
        """Make a procedure that gives these picks, so that picks which were found otherwise can be described."""
        picker = replace(self.picker, steps=lambda *_: steps, auto_steps=None)
        return replace(self, method=picker, count=len(steps))

    def _on_bundles(self, bundles: Bundles, width: int) -> "Procedure":
        """Run this with each bundle as one column, and then pick all its members."""

        def steps(problem: Problem, _: int) -> Steps:
            problem, members = bundled(problem, bundles)
            found, reason = self._steps_and_reason(self._as_method_sees(problem))
            for step in found:
                yield from (
                    step._replace(column=column) for column in members.get(step.column, [step.column])
                )
            return reason or f"they make {len(found):,} pick(s), since columns that go together count as one"

        picker = Picker(
            steps,
            finds_size=True,
            reads_values=self.picker.reads_values,
            reads_numeric_label=self.picker.reads_numeric_label,
        )
        return replace(self, method=picker, count=width, count_is_asked=False)

    @property
    def fixed_size(self) -> bool:
        """Whether the number of picks was set beforehand, rather than by the rows."""
        return not (isinstance(self.method, Stopped) or self.picker.finds_size)

    @lazy
    def picker(self) -> Picker:
        """What the method supports."""
        return as_picker(self.unstopped)

    @property
    def unstopped(self) -> Method:
        """The method without its stopping rules."""
        return self.method.method if isinstance(self.method, Stopped) else self.method

    def steps(self, problem: Problem) -> list[Step]:
        return self._steps_and_reason(self._as_method_sees(problem))[0]

    def _as_method_sees(self, problem: Problem) -> Problem:
        return problem.defended.on_values if self.picker.reads_values else problem.defended

    def _steps_and_reason(
        self, problem: Problem, method: Method | None = None
    ) -> tuple[list[Step], str | None]:
        source, steps = steps_of(method or self.method, problem, self.count), []
        try:
            with working("Pick", self.count if self.count_is_asked else None) as task:
                for _ in range(self.count):
                    steps.append(next(source))
                    task.done += 1
        except StopIteration as end:
            return steps, end.value
        return steps, None

    def picks(self, problem: Problem) -> list[int]:
        return [step.column for step in self.steps(problem)]

    def run(self, data: Data, workers: Workers) -> list[int]:
        return self.picks(Problem(data, self.preparation, workers))

    def selection(self, problem: Problem, cumulative: bool = False, explain: bool = False) -> Selection:
        """Run the method, and describe its picks."""
        data = problem.data
        schema = data.schema or Schema(data.features.given_names, data.features.width, {}, None)
        distrusted = problem.distrusted
        problem = self._as_method_sees(problem)
        pairs: list[Pair] = []
        problem.notes.clear()
        steps, reason = self._steps_and_reason(problem, overheard(self.method, data.features.width, pairs))
        notes = (*data.notes, *problem.notes)
        if data.regression and self.picker.reads_numeric_label:
            notes += (f"{self.name} reads the label's values. Only the information shown uses its bins.",)
        if problem.cap:
            notes += (f"No source weighs more than {problem.cap:,} rows.",)
        if self.preparation.robust:
            notes += (f"Distrusted, and left out, {len(distrusted):,} of {data.rows:,} rows.",)
        if len(steps) < self.count:
            why = (
                f"the other {len(columns_of_x(schema)) - len(steps):,} columns were set aside"
                if len(steps) == problem.usable.sum()
                else reason or f"{self.name} found no use for more"
            )
            asked = f"Only {len(steps):,} of the {self.count:,} features could be picked"
            notes += (f"{asked if self.count_is_asked else f'Stopped at {len(steps):,} feature(s)'}: {why}.",)
        picks, remarks = describe_picks(problem, steps, cumulative, self.unstopped)
        counts = counts_of(problem, [step.column for step in steps], pairs, explain)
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
            set_aside=problem.set_aside.without([pick.index for pick in picks]),  # A bundle can hold copies.
            notes=notes + remarks,
            distrusted=tuple((distrusted if data.positions is None else data.positions[distrusted]).tolist()),
            layout=data.table.layout if data.table else None,
            basis=Basis(schema, self.settings, counts),
        )


def procedures_for(
    data: Data,
    preparation: Preparation,
    methods: Iterable[str | Method],
    k: Size,
    options: Options,
) -> list[Procedure]:
    """Make a procedure of each method. A method's own option goes to every method that has it."""
    named: dict[str, str | Method] = {}
    for method in methods:
        name = method_name(method)
        given = name if isinstance(method, str) else method
        if named.setdefault(name, given) != given:
            raise InputError(f"Two methods are called {name!r}. Give each Criterion its own name.")
    own = method_options(options)
    check_options(list(named.values()), own)

    def procedure(method: str | Method) -> Procedure:
        accepted = {name: own[name] for name in option_names(method) if name in own}
        return Procedure.of(data, preparation, method, k, options | {"options": accepted})

    return list(map(procedure, named.values()))


def _stopping_rules(auto: bool, threshold: float | None, stop: Stop | None) -> tuple[Stop, ...]:
    if stop is not None and not callable(stop):
        raise InputError(f"stop must be a function of (problem, picks so far, next step); got {stop!r}.")
    rules = (None if threshold is None else Threshold(threshold), stop, Auto() if auto else None)
    return tuple(filter(None, rules))


def prepare(
    X: Any, y: Any, options: Options, method: str | Method | None = None, workers: Workers | None = None
) -> tuple[Data, Preparation, Options]:
    """Load the rows and check the options against them, for every verb. The options come back complete.

    The rows are dense and in memory, unless the one `method` that will read them declares that it needs less.
    """
    options = with_defaults(options)
    data = load(X, y, method, options, workers or Workers(1))
    return data, Preparation.of(data, options), options


def feature_count(k: Size, columns: int, forced: int) -> int:
    """Turn k into a number of picks."""
    if isinstance(k, str) and k == "all":
        return columns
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
            f"k must be a whole number, a fraction above 0 and at most 1.0, 'auto' or 'all'; got {k!r}."
        )
    if count < forced:
        raise InputError(f"k is {count}, but {forced} columns are to be included.")
    return count
