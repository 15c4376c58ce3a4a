"""From whatever a user gives a verb to a `Table`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.io.frames import as_container, collected, column_names, computed, family_of, take_columns
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.schema.matching import restated, schema_of
from ironsieve.schema.names import find_column, names_or_placeholders
from ironsieve.schema.schema import GIVEN_LABEL, Kind, Roles, Schema
from ironsieve.table.checking import data_of, vouched_for, with_positions
from ironsieve.table.data import Data
from ironsieve.table.frame_survey import survey_frame, with_labels
from ironsieve.table.labels import labelled_rows
from ironsieve.table.saved_bins import with_saved_bins
from ironsieve.table.table import Table


def label_apart(X: Any, y: Any) -> tuple[Any, Any]:
    """If y names a column, give X without that column, and the column. A `Table` takes it as its label."""
    if not isinstance(y, str | int | np.integer):
        return X, y
    if isinstance(X, Table):
        (position,) = X.survey.find([y])
        if not (X.schema.label and X.schema.label.position == position):
            X = replace(X.revised(label=f"index:{position}", benign=()), given_columns=None)
        return X, None
    X = X if family_of(X) == "dask" else as_container(X)
    if (names := column_names(X)) is None:
        raise InputError(f"y can name a column only in a frame or a table, and X is an array; got {y!r}.")
    position = find_column(y, names)
    others = [each for each in range(len(names)) if each != position]
    return take_columns(X, others), X.iloc[:, position] if hasattr(X, "iloc") else take_columns(X, [position])


def as_table(X: Any, y: Any, options: Mapping[str, Any]) -> Table:
    """Judge an array or a frame, or revise a table from `read` where the options ask for that."""
    X, y = label_apart(collected(X), collected(y))
    if (like := options.get("like")) is not None:
        X, y = with_saved_bins(_like(X, y, schema_of(like), options), like), None
    if isinstance(X, Table):
        return _revised(X, y, options)
    roles = Roles(
        task=options.get("task", "auto"),
        categorical=options.get("categorical", ()),
        keep=vouched_for(options),
        as_written=options.get("bins", "auto") is None,
    )
    survey = survey_frame(X, y, roles.as_written, jobs=options.get("jobs"))
    return Table.judged(survey, roles, in_chunks=family_of(X) == "dask")


def _revised(table: Table, y: Any, options: Mapping[str, Any]) -> Table:
    """Judge a table again if there is another label, task or type, or if a column is to come back."""
    schema, roles, task = table.schema, table.roles, options.get("task", "auto")
    revived = [
        position for position in table.locate(vouched_for(options)) if position not in table.file_columns
    ]
    if not (table.file_columns or revived):
        raise InputError(
            "No column is left beside the label and those set aside. Bring one back with --keep."
        )
    named = table.locate(options.get("categorical", ()))
    retyped = [position for position in named if schema.column(position).kind not in (Kind.NAME, Kind.CODE)]
    if y is None and not revived and (roles is None or (not retyped and task == "auto")):
        return table
    if roles is None:
        return table.revised() if revived else as_table(table.X, y, options)
    return table.revised(
        table.survey if y is None else with_labels(table.survey, table.cells("Another label"), y),
        task=task,
        benign=roles.benign if y is None else (),
        keep=with_positions(roles.keep, revived),
        categorical=with_positions(roles.categorical, retyped),
    )


def _like(X: Any, y: Any, schema: Schema, options: Mapping[str, Any]) -> Table:
    """Apply a schema to any container, by the names of its columns."""
    task = "regression" if schema.label and schema.label.regression else "classification"
    if options.get("task", "auto") not in ("auto", task):
        raise InputError(f"With like=, the task stays {task}.")
    if not isinstance(X, Table) or y is not None:
        as_written = options.get("bins", "auto") is None
        survey = survey_frame(X.X if isinstance(X, Table) else X, y, as_written, schema.missing)
        return Table.under(survey, restated(schema, survey), in_chunks=family_of(X) == "dask")
    if not set(schema.missing) <= set(X.survey.missing):
        raise InputError(
            "The saved schema has its own words for no value, so read with read(path, like=...)."
        )
    own = restated(schema, X.survey, X.schema.label and X.schema.label.position)
    table = Table.under(X.survey, own, X.reading_notes, X.in_chunks)
    own = replace(table.schema, dedupe=X.schema.dedupe)
    return X if X.roles is None and own == X.schema else replace(table, schema=own)


def in_memory(X: Any, job: str) -> Any:
    """Gather a large table or a Dask collection, if it fits. `job` says what needs it."""
    if not isinstance(X, Table):
        return computed(X, job)
    if not X.in_chunks:
        return X
    return replace(X, survey=replace(X.survey, chunks=LocalChunks.of(X.cells(job))), in_chunks=False)


def as_data(X: Any, y: Any = None, options: Mapping[str, Any] | None = None) -> Data:
    """Load any X and y as dense rows in memory."""
    return data_of(as_table(X, y, options or {}), options or {}).dense()


def more_rows(other: Any, data: Data, whose: str) -> Data:
    """Load a second set of rows with the columns of `data`, given as (X, y) or by `read`."""
    schema = data.schema
    assert schema
    if isinstance(other, tuple) and len(other) == 2:
        X, y = label_apart(*other)
        if isinstance(X, Table):
            X, y = X.X, X.y if y is None else y
        survey = survey_frame(X, y, False, schema.missing)
        fits = data.features.names == names_or_placeholders(survey.names, survey.width)
        other = Table.under(survey, restated(schema, survey)) if fits else None
    elif not isinstance(other, Table):
        raise InputError(f"The {whose} rows must be (X, y), or what read(path, like=table) returned.")
    elif schema.label and schema.label.position != GIVEN_LABEL:
        other = _like(other, None, schema, {})  # It may have been judged by itself, with other classes.
    if other is None or other.names != data.features.names:
        raise InputError(f"The {whose} rows must have the columns of X, in the same order.")
    for index, position in enumerate(other.file_columns):
        summary = other.survey.summaries.get(position)
        has_names = summary and 2 * summary.rows["words"] > summary.present
        if has_names and getattr(data.features.column(index), "ordered", True):
            raise InputError(
                f"Column {other.names[index]!r} holds names in the {whose} rows, but numbers in X."
            )
    more = Data(
        other.features.dense(), other.labels(), None, data.regression, origin=other, schema=other.schema
    )
    return more.take(labelled_rows(more.raw_label)) if more.raw_label.has_missing else more


def trusted_rows(trusted: Any, data: Data) -> Data:
    """Load the rows that are known to be clean: some of `data`, or others."""
    if isinstance(trusted, Table) or (
        isinstance(trusted, tuple) and len(trusted) == 2 and np.ndim(trusted[1])
    ):
        return more_rows(trusted, data, "trusted")
    given = np.asarray(trusted)
    known = data.in_x(np.arange(data.rows))
    positions = np.flatnonzero(given) if given.dtype == bool else given
    rows = data.origin.rows if data.origin else data.rows
    if (
        given.ndim != 1
        or (given.dtype == bool and len(given) != rows)
        or positions.dtype.kind not in "iu"
        or not np.isin(positions, known).any()
        or not 0 <= positions.min() <= positions.max() < rows
    ):
        raise InputError(
            "trusted must be a mask or positions of some rows of X, or other data as (X, y) or from read."
        )
    return data.take(np.flatnonzero(np.isin(known, positions)))
