"""Everything that decides a selection but the rows, so that it can be run again on other rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from ironsieve.errors import InputError
from ironsieve.heldout.forgeable import Attacker, leaning_notes
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.progress import working
from ironsieve.schema.matching import columns_of_x
from ironsieve.schema.schema import Schema
from ironsieve.selection.basis import Basis, Settings
from ironsieve.selection.budget import Budget
from ironsieve.selection.criterion import Pair
from ironsieve.selection.greedy import Step
from ironsieve.selection.loading import load
from ironsieve.selection.measures import counts_of, overheard
from ironsieve.selection.memory import remember
from ironsieve.selection.method import Method, Picker, Steps, as_picker, steps_of
from ironsieve.selection.options import Options, method_options, with_defaults
from ironsieve.selection.picks import describe_picks
from ironsieve.selection.registry import check_options, find_method, method_name, option_names
from ironsieve.selection.request import Found, Request
from ironsieve.selection.result import Selection
from ironsieve.selection.settings import settings_of
from ironsieve.selection.size import Size, Sizes, feature_count, size_bounds
from ironsieve.selection.stopping import Auto, Stop, Stopped, Threshold
from ironsieve.selection.together import Bundles, bundled, count_of_picks, find_bundles
from ironsieve.table.data import Data
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem


@dataclass(frozen=True)
class Procedure:
    """A method with its options, its size and its way of preparing rows."""

    name: str
    method: Method
    count: int
    """The number of picks or, without `fixed_size`, the most there can be."""
    preparation: Preparation
    count_is_asked: bool = True
    settings: Settings = field(default=Settings({}), compare=False)
    bundles: Bundles = ()
    least: int = 0
    """The fewest picks, even if the rows ask for fewer."""
    budget: Budget | None = None
    attacker: Attacker | None = None

    @staticmethod
    def of(
        data: Data, preparation: Preparation, method: str | Method, k: Sizes, options: Options
    ) -> "Procedure":
        """Make the method, and settle when it stops."""
        name, found = find_method(method, method_options(options))
        picker = as_picker(found)
        is_range = isinstance(k, tuple | list)
        auto = is_range or (isinstance(k, str) and k == "auto") or (k is None and bool(picker.search))
        if auto and picker.needs_size:
            raise InputError(f"{name} gives another answer for each k, so k must be a count or a fraction.")
        budget = Budget.of(data, options.get("costs"), options.get("max_cost"))
        attacker = Attacker.of(data, options.get("rewrites"), options.get("forgeable"))
        if (budget or attacker) and not picker.search:
            what = "weigh costs" if budget else "pick for an attacker"
            raise InputError(f"{name} cannot {what}. The default method, residual, can.")
        if ends_itself := auto and bool(picker.search or picker.auto_steps):
            found = replace(picker, steps=picker.auto_steps or picker.steps, finds_size=True)
        rules = _stopping_rules(auto and not ends_itself, options.get("threshold"), options.get("stop"))
        ends = picker.finds_size or (bool(rules) and not picker.needs_size)
        open_ended = auto or (k is None and ends)
        width = data.features.width
        bundles = find_bundles(options["together"], data.features) if options.get("together") else ()
        forced = count_of_picks(preparation.include, bundles)
        if open_ended:
            least, count = size_bounds(k, width, forced) if is_range else (0, width)
        else:
            count = feature_count(cast(Size, k), width, forced)
            least = count * bool(picker.search)
        procedure = Procedure(
            name,
            Stopped(found, rules) if rules else found,
            count,
            preparation,
            not open_ended,
            settings_of(method, k, options, data, preparation, bundles, budget, attacker),
            bundles,
            least,
            budget,
            attacker,
        )
        return procedure._on_bundles(bundles, width) if bundles and not picker.search else procedure

    def with_steps(self, steps: list[Step]) -> "Procedure":
        """Make a procedure that gives these picks, so that picks which were found otherwise can be described."""
        picker = replace(self.picker, steps=lambda *_: steps, auto_steps=None, search=None)
        return replace(self, method=picker, count=len(steps), least=0)

    def _on_bundles(self, bundles: Bundles, width: int) -> "Procedure":
        """Run this with each bundle as one column, and then pick all its members."""

        def steps(problem: Problem, _: int) -> Steps:
            problem, members = bundled(problem, bundles)
            found, reason = self.found(problem)[:2]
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
        return replace(self, method=picker, count=width, count_is_asked=False, least=0)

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

    def found(self, problem: Problem) -> Found:
        """Run the method."""
        return self._found(self._as_method_sees(problem), self.method)

    def steps(self, problem: Problem) -> list[Step]:
        return self.found(problem).steps

    def _as_method_sees(self, problem: Problem) -> Problem:
        return problem.defended.on_values if self.picker.reads_values else problem.defended

    def _found(self, problem: Problem, method: Method, compares: bool = False) -> Found:
        if not self.picker.search:
            found = self._taken(problem, method, self.count)
            is_short = len(found.steps) < self.least
            return self._taken(problem, self.unstopped, self.least) if is_short else found
        request = Request(self.least, self.count, self.bundles, self.budget, self.attacker, compares)
        found = self.picker.search(problem, request)
        if not isinstance(method, Stopped):
            return found
        kept = self._taken(problem, replace(method, method=lambda *_: found.steps), len(found.steps))
        size = max(len(kept.steps), 0 if self.count_is_asked else self.least)
        return Found(
            found.steps[:size],
            (size == len(kept.steps) and kept.reason) or found.reason,
            found.curve and found.curve.cut(size),
        )

    def _taken(self, problem: Problem, method: Method, count: int) -> Found:
        source, steps = steps_of(method, problem, count), []
        try:
            with working("Pick", count if self.count_is_asked else None) as task:
                for _ in range(count):
                    steps.append(next(source))
                    task.done += 1
        except StopIteration as end:
            return Found(steps, end.value)
        return Found(steps)

    def picks(self, problem: Problem) -> list[int]:
        return [step.column for step in self.steps(problem)]

    def selection(self, problem: Problem, cumulative: bool = False, explain: bool = False) -> Selection:
        """Run the method, and describe its picks."""
        data = problem.data
        schema = data.schema or Schema(data.features.given_names, data.features.width, {}, None)
        distrusted = problem.distrusted
        problem = self._as_method_sees(problem)
        pairs: list[Pair] = []
        problem.notes.clear()
        found = self._found(problem, overheard(self.method, data.features.width, pairs), cumulative)
        picks, remarks = describe_picks(problem, found.steps, cumulative, self.unstopped, found.proven)
        columns = [pick.index for pick in picks]
        notes = (*data.notes, *problem.notes)
        if data.regression and self.picker.reads_numeric_label and not found.curve:
            notes += (f"{self.name} reads the label's values. Only the information shown uses its bins.",)
        if problem.cap:
            notes += (f"No source weighs more than {problem.cap:,} rows.",)
        if self.preparation.robust:
            notes += (f"Distrusted, and left out, {len(distrusted):,} of {data.rows:,} rows.",)
        if len(picks) < self.count:
            notes += (self._why_no_more(problem, columns, found.reason, schema),)
        if self.count_is_asked or not found.curve:  # Otherwise the curve says why each pick is there.
            notes += remarks
        if not self.attacker:
            notes += leaning_notes(data, {pick.index: pick.relevance for pick in picks})
        counts = counts_of(problem, columns, pairs, explain)
        memory = remember(problem, columns, self.attacker, bool(found.curve))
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
            set_aside=problem.set_aside.without(columns),  # A bundle can hold copies.
            notes=notes,
            distrusted=tuple(data.in_x(distrusted).tolist()),
            layout=data.table.layout if data.table else None,
            curve=found.curve,
            basis=Basis(schema, self.settings, counts, bins=problem.bins, memory=memory),
        )

    def _why_no_more(self, problem: Problem, picks: list[int], reason: str | None, schema: Schema) -> str:
        if len(picks) == problem.usable.sum() and problem.usable[picks].all():
            reason = f"the other {len(columns_of_x(schema)) - len(picks):,} columns were set aside"
        asked = f"Only {len(picks):,} of the {self.count:,} features could be picked"
        ending = asked if self.count_is_asked else f"Stopped at {len(picks):,} feature(s)"
        return f"{ending}: {reason or f'{self.name} found no use for more'}."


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
