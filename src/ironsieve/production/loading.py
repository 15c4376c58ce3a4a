"""Load new rows as a saved selection says, and find its picks among their columns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor
from ironsieve.errors import InputError
from ironsieve.heldout.forgeable import Attacker
from ironsieve.io.limits import MOST_CLASSES
from ironsieve.production.gate import Gate
from ironsieve.schema.matching import columns_of_x, for_files, matched, places_of
from ironsieve.schema.names import name_at
from ironsieve.selection.memory import MOST_COLUMNS, compared_columns
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options, method_options
from ironsieve.selection.procedure import Procedure, prepare
from ironsieve.selection.registry import method_name
from ironsieve.selection.result import Selection
from ironsieve.selection.settings import saved_options
from ironsieve.selection.size import Sizes
from ironsieve.table.data import Data
from ironsieve.table.duplicates import distinct_rows, notes_after_merging
from ironsieve.table.families import values_for_rows
from ironsieve.table.loading import as_table, in_memory
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem
from ironsieve.table.table import Table

FEWEST_ROWS = 20


class NothingToJudge(InputError):
    """The labels of a table are too few, too many or too random to try a detector on."""

    def __init__(self, reason: str, table: Table) -> None:
        super().__init__(f"No detector can be judged, since {reason}.")
        self.reason, self.table = reason, table


@dataclass(frozen=True)
class NewRows:
    """Rows in memory, perhaps sparse, under a saved selection's schema and options."""

    saved: Selection
    given: Options
    data: Data
    preparation: Preparation
    options: Options
    families: Factor | None
    has_own_families: bool
    picks: list[int]
    renamed: dict[str, Hashable]
    """The present name of each saved column, by the text of its saved name."""

    @staticmethod
    def of(saved: Selection, X: Any, y: Any, families: Any, given: Options) -> "NewRows":
        """Load X and y. The `given` options take the place of the saved ones."""
        table = _labelled_table(saved, X, y, given)
        survey = table.survey
        schema = for_files(saved.basis.schema) if survey.is_file else saved.basis.schema
        places = matched(schema, survey.names, survey.width, ())
        renamed = {str(name_at(schema.names, own)): survey.name(place) for own, place in places.items()}
        earlier = saved_options(saved.basis.settings, renamed)
        if "split" in given:
            earlier.pop("by", None)
        options = earlier | given
        if method_options(given):
            options["options"] = {**method_options(earlier), **method_options(given)}
        # Like mim, the gate can leave a sparse table sparse.
        data, preparation, completed = prepare(table, None, options | {"options": None}, "mim")
        if schema.dedupe and not table.schema.dedupe:
            data = _merged(data)
        options = completed | {"options": options.get("options")}
        if data.regression and families is not None:
            raise InputError("families belong to classes, and this label is numeric.")
        kinds, column = (None, None) if data.regression else values_for_rows(data, families, "families")
        picks = picks_in(table, saved)
        if "drop" in given and (held := sorted(set(picks).intersection(preparation.drop))):
            raise InputError(
                f"{data.features.name(held[0])!r} is a saved pick, which an update keeps unless the rows can do "
                "without it. To rule it out, select again with drop=."
            )
        if column is not None and column in data.features.names:
            preparation = replace(preparation, drop=(*preparation.drop, data.features.names.index(column)))
        return NewRows(saved, given, data, preparation, options, kinds, families is not None, picks, renamed)

    def procedure(self, method: str | Method | None, k: Sizes) -> Procedure:
        """Make the procedure that selects again: the saved one, but for a `method` or a `k` that is given."""
        saved, options = self.saved, self.options
        if method is not None and method_name(method) != saved.method:
            options = options | {"options": self.given.get("options")}
        size = saved.basis.settings.options.get("k") if k is None else k
        return Procedure.of(self.data, self.preparation, method or saved.method, size, options)

    def find(self, names: Iterable[Hashable]) -> list[int]:
        """Find the positions among the features of columns that are given by their saved names."""
        positions = {name: position for position, name in enumerate(self.data.features.names)}
        present = (self.renamed.get(str(name)) for name in names)
        return [positions[name] for name in present if name in positions]

    def gate(
        self, problem: Problem, hostile: int | float, *tolerances: float, also: Iterable[int] = ()
    ) -> Gate:
        """Set the gate up from the saved selection. `also` are more columns that it will be asked about."""
        basis, compared = self.saved.basis, None
        if self.saved.columns > MOST_COLUMNS:
            in_x = columns_of_x(basis.schema)
            indices = compared_columns(basis.measures.scores.relevance, self.saved.indices).tolist()
            compared = self.find(name_at(basis.schema.names, in_x[index]) for index in indices)
        # What is remembered says nothing about rows that another attacker has disguised.
        memory = None if self.given.keys() & {"rewrites", "forgeable"} else basis.memory()
        attacker = Attacker.of(self.data, self.options["rewrites"], self.options["forgeable"])
        gate = Gate(
            problem,
            hostile,
            *tolerances,
            families=self.families,
            has_own_families=self.has_own_families,
            saved=self.picks,
            also=set(also),
            compared=compared,
            memory=memory,
            attacker=attacker,
        )
        if not gate.judge.beats_guessing:
            assert self.data.origin
            raise NothingToJudge("even all columns tell the label no better than guessing", self.data.origin)
        return gate


def picks_in(table: Table, saved: Selection) -> list[int]:
    """Find the saved picks among a table's features."""
    survey = table.survey
    schema = for_files(saved.basis.schema) if survey.is_file else saved.basis.schema
    return list(map(table.file_columns.index, places_of(schema, survey.names, survey.width, saved.positions)))


def _labelled_table(saved: Selection, X: Any, y: Any, given: Options) -> Table:
    if not isinstance(saved, Selection):
        raise InputError(
            f"The first argument must be a Selection, not a {type(saved).__name__}. Open a saved one with "
            "iv.load(path)."
        )
    if saved.basis.schema.label is None:
        raise InputError("The selection was made without a label, so no detector can be judged.")
    # A new `drop` takes the place of the saved one, so it can bring a column back.
    like = saved.basis.schema if "drop" in given else saved.schema
    if y is None and not isinstance(X, Table):  # Drift needs only the picks.
        like = saved.schema_without(like.names or ())
    bins = given.get("bins", saved.basis.settings.options.get("bins", "auto"))
    table = in_memory(as_table(X, y, {"like": like, "bins": bins}), "Judging a detector")
    if table.schema.label is None:
        raise NothingToJudge("the rows have no labels", table)
    if table.rows < FEWEST_ROWS:
        raise NothingToJudge(
            f"there are {table.rows} rows, and a detector needs at least {FEWEST_ROWS}", table
        )
    classes = len(table.labels().values)
    if classes < 2 or (classes > MOST_CLASSES and not table.schema.label.regression):
        raise NothingToJudge(f"the label takes {classes:,} value(s)", table)
    return table


def _merged(data: Data) -> Data:
    """Keep the first of each set of equal rows. They keep their positions in X, which other arguments refer to."""
    table = data.origin
    assert table and data.schema
    first = distinct_rows(table)
    rows = first if data.positions is None else np.flatnonzero(np.isin(data.positions, first))
    notes = notes_after_merging(data.notes, table.rows, len(first))
    return replace(data.take(rows), schema=replace(data.schema, dedupe=True), notes=notes)
