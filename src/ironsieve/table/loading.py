"""From what a user gives a verb to checked rows. Every container becomes a `Table` first."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_factor, factorise
from ironsieve.counting.partition import Partition
from ironsieve.counting.weights import checked_weights
from ironsieve.errors import InputError
from ironsieve.io.frames import as_container, collected, column_names, computed, family_of, take_columns
from ironsieve.io.limits import MOST_CLASSES, too_many_classes
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.parallel.threads import Workers
from ironsieve.schema.apply import applied
from ironsieve.schema.cells import Cells, Column, to_column
from ironsieve.schema.kinds import as_codes, find_kind
from ironsieve.schema.labels import read_label
from ironsieve.schema.matching import restated, schema_of
from ironsieve.schema.names import find_column, listed_references, names_or_placeholders
from ironsieve.schema.schema import GIVEN_LABEL, Kind, Roles, Schema, Task
from ironsieve.schema.summary import summarise, summarise_all
from ironsieve.table.data import Apart, Data, bins_of_label
from ironsieve.table.features import Features, features_of, typed_column
from ironsieve.table.frame_survey import name_of, one_column, survey_frame
from ironsieve.table.labels import check_classes, check_unlabelled, label_notes, labelled_rows
from ironsieve.table.saved_bins import with_saved_bins
from ironsieve.table.source_caps import capped
from ironsieve.table.table import Table
from ironsieve.table.tallies import sharpened, tallies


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
    task, categorical = options.get("task", "auto"), options.get("categorical", ())
    vouched = _vouched(options)
    X, y = label_apart(collected(X), collected(y))
    if options.get("like") is not None:
        X, y = _like(X, y, schema_of(options["like"]), options), None
        X = with_saved_bins(X, options["like"])
        if not X.survey.is_file:
            return X
    if not isinstance(X, Table):
        roles = Roles(
            task=task, categorical=categorical, keep=vouched, as_written=options.get("bins", "auto") is None
        )
        return Table.judged(survey_frame(X, y, roles.as_written), roles, in_chunks=family_of(X) == "dask")
    revived = [position for position in X.locate(vouched) if position in X.schema.set_aside]
    if not (X.file_columns or revived):
        raise InputError(
            "No column is left beside the label and those set aside. Bring one back with --keep."
        )
    retyped = [
        each for each in X.locate(categorical) if X.schema.column(each).kind not in (Kind.NAME, Kind.CODE)
    ]
    if y is None and not revived and (X.roles is None or (not retyped and task == "auto")):
        return X
    if X.roles is None:
        return X.revised() if revived else as_table(X.X, y, options)

    def with_more(references: Any, positions: list[int]) -> tuple[str, ...]:
        return tuple(f"index:{position}" for position in (*X.survey.find(references), *positions))

    survey = X.survey
    if y is not None:
        y, name, ends = (
            one_column(y, X.rows),
            name_of(y),
            np.cumsum([cells.rows for cells in X.cells("Another label")]),
        )
        shares = (Cells([], X.rows, y).take(rows).y for rows in np.split(np.arange(X.rows), ends[:-1]))
        chunks = LocalChunks.of(
            [replace(cells, y=share) for cells, share in zip(X.cells(), shares, strict=True)]
        )
        summaries = copy(survey.summaries)
        summaries[GIVEN_LABEL] = summarise(y)
        survey = replace(survey, chunks=chunks, summaries=summaries, has_y=True, y_name=name)
    benign = X.roles.benign if y is None else ()
    keep, categorical = with_more(X.roles.keep, revived), with_more(X.roles.categorical, retyped)
    return X.revised(survey, task=task, benign=benign, keep=keep, categorical=categorical)


def _vouched(options: Mapping[str, Any]) -> tuple[Any, ...]:
    return (*listed_references(options.get("keep")), *listed_references(options.get("include")))


def _like(X: Any, y: Any, schema: Schema, options: Mapping[str, Any]) -> Table:
    """Apply a schema to any container, by the names of its columns."""
    task = "regression" if schema.label and schema.label.regression else "classification"
    if options.get("task", "auto") not in ("auto", task):
        raise InputError(f"With like=, the task stays {task}.")
    notes: list[str] = []
    if not isinstance(X, Table) or y is not None:
        X = X.X if isinstance(X, Table) else X
        survey = survey_frame(X, y, options.get("bins", "auto") is None, schema.missing)
        own = applied(restated(schema, survey), survey, notes)
        return Table(survey, own, None, tuple(notes), in_chunks=family_of(X) == "dask")
    if X.survey.is_file and not set(schema.missing) <= set(X.survey.missing):
        raise InputError(
            "The saved schema has its own words for no value, so read with read(path, like=...)."
        )
    own = restated(schema, X.survey, X.schema.label and X.schema.label.position)
    own = replace(applied(own, X.survey, notes), dedupe=X.schema.dedupe)
    if X.roles is None and own == X.schema:
        return X
    return Table(X.survey, own, None, tuple(dict.fromkeys((*X.reading_notes, *notes))), in_chunks=X.in_chunks)


def is_in_chunks(X: Any) -> bool:
    return X.in_chunks if isinstance(X, Table) else family_of(X) == "dask"


def in_memory(X: Any, job: str) -> Any:
    """Gather a large table or a Dask collection, if it fits. `job` says what needs it."""
    if not isinstance(X, Table):
        return computed(X, job)
    survey = replace(X.survey, chunks=LocalChunks.of(X.cells(job)))
    return replace(X, survey=survey, in_chunks=False) if X.in_chunks else X


def as_data(X: Any, y: Any = None, options: Mapping[str, Any] | None = None) -> Data:
    """Load any X and y as dense rows in memory."""
    return data_of(as_table(X, y, options or {}), options or {}).dense()


def data_of(table: Table, options: Mapping[str, Any], needs_label: bool = True) -> Data:
    """Bring a table's rows into memory, without those that lack a label or a weight. A sparse X stays sparse."""
    weights = checked_weights(options.get("sample_weight"), table.rows)
    sources, source_column = None, None
    if options.get("groups") is not None:
        groups, source_column = column_or_values(table, options["groups"], "groups")
        sources = groups.partition
        cap = capped(sources, weights, options.get("cap"))[1]
        table = _judged_with_caps(table, sources, cap, _vouched(options))
    schema = table.schema
    has_label = needs_label or schema.label is not None
    data = Data(
        table.features,
        table.labels() if has_label else factorise(np.zeros(table.rows, int)),
        weights,
        bool(schema.label and schema.label.regression),
        origin=table,
        schema=schema,
        sources=sources,
        source_column=source_column,
    )
    if data.raw_label.has_missing:
        data = data.take(labelled_rows(data.raw_label))
    notes = table.notes + label_notes(table.rows, table.rows - data.rows, data.regression)
    if data.weights is not None and not data.weights.all():
        data = data.take(np.flatnonzero(data.weights))
    if has_label:
        check_classes(data.raw_label.values, data.total_weight, data.regression, options.get("task", "auto"))
    return replace(data, notes=notes) if notes else data


def data_apart(table: Table, task: Task, workers: Workers) -> Data:
    """Check a large table's labels and count its classes, and leave its rows in their chunks."""
    schema, in_x = table.schema, table.file_columns
    if schema.label is None:
        raise table.survey.no_label()
    chunks = table.survey.chunks.limited(workers.count)

    def read(columns: Sequence[int]) -> Chunks[Data]:
        return chunks.map(partial(_labelled_chunk, schema, [in_x[column] for column in columns]))

    def labels(_: Sequence[int]) -> Chunks[list[Column]]:
        return read(()).map(lambda rows: [rows.raw_label])

    (tally,) = tallies(labels, [0], MOST_CLASSES, "Counting classes")
    rows, regression = int(tally.counts.sum()), schema.label.regression
    check_unlabelled(table.rows - rows, table.rows)
    if rows < table.rows:
        chunks = chunks.only(read(()).map(lambda own: own.rows).listed("Counting classes"))
    if not (tally.exact or regression):
        raise too_many_classes()
    check_classes(tally.values, rows, regression, task)
    tally = sharpened(labels, {0: tally}, bins_of_label(rows), "Binning the label")[0]
    return Data(
        Features(rows, len(in_x), None if schema.names is None else table.names),
        tally.factor,
        None,
        regression,
        origin=table,
        schema=schema,
        notes=table.notes + label_notes(table.rows, table.rows - rows, regression),
        apart=Apart(read, tally.counts),
    )


def _labelled_chunk(schema: Schema, positions: Sequence[int], cells: Cells) -> Data:
    assert schema.label
    label = read_label(schema.label, cells)
    rows = Data(features_of([cells], schema, positions).dense(), label, None, schema.label.regression)
    return rows.take(np.flatnonzero(label.partition.codes < len(label.values))) if label.has_missing else rows


def _judged_with_caps(table: Table, sources: Partition, cap: int, vouched: tuple[Any, ...]) -> Table:
    """Judge the schema on at most `cap` evenly spaced rows of each source, so that a flood cannot change it."""
    sizes = sources.sizes()
    if table.roles is None or sizes.max() <= cap:
        return table
    order = sources.codes.argsort(kind="stable")
    rank, own = np.arange(len(order)) - (sizes.cumsum() - sizes).repeat(sizes), sizes.repeat(sizes)
    survey = table.take(np.sort(order[rank * cap % own < cap])).survey
    survey = replace(survey, summaries=summarise_all(survey.chunks, survey.rows, survey.width))
    keep = [f"index:{position}" for position in (*survey.find(table.roles.keep), *table.locate(vouched))]
    # These rows may lack the benign class, but naming one has settled the task.
    task = "classification" if table.roles.benign else table.roles.task
    fair = table.revised(survey, benign=(), task=task, keep=keep).schema
    if fair.label:
        table = table.revised(task="regression" if fair.label.regression else "classification")
    return replace(table, schema=replace(fair, label=table.schema.label), given_columns=table.given_columns)


def column_or_values(table: Table, given: Any, option: str) -> tuple[Factor, Hashable]:
    """Read an option that names a column or gives a value for each row. Return the values, and any name.

    Missing is one more value. Dates and numbers keep their order, unless other values stand among them.
    """
    name = None
    if isinstance(given, str | int | np.integer):
        (position,) = table.survey.find([given])
        name, summary, chunks = table.survey.name(position), table.survey.summary(position), table.cells()
    elif np.ndim(given) != 1 or len(given) != table.rows:
        raise InputError(f"{option} must name a column, or hold a value for each of {table.rows:,} rows.")
    else:
        position, chunks = 0, [Cells([one_column(given, table.rows, option)], table.rows)]
        summary = summarise(chunks[0].column(0))
    column = find_kind(name, summary, table.roles and table.roles.day_first).column
    is_mixed = summary.rows["words"] or (summary.rows["dates"] and summary.rows["numbers"])
    column = as_codes(summary, column) if is_mixed else column
    return as_factor(
        to_column(typed_column(chunks, Schema(None, 0, {position: column}, None), position))
    ), name


def more_rows(other: Any, data: Data, whose: str) -> Data:
    """Load a second set of rows with the columns of `data`, given as (X, y) or by `read`."""
    if not isinstance(other, Table) and not (isinstance(other, tuple) and len(other) == 2):
        raise InputError(f"The {whose} rows must be (X, y), or what read(path, like=table) returned.")
    if not isinstance(other, Table):
        X, y = label_apart(*other)
        if isinstance(X, Table):
            X, y = X.X, X.y if y is None else y
        assert data.schema
        survey = survey_frame(X, y, False, data.schema.missing)
        fits = data.features.names == names_or_placeholders(survey.names, survey.width)
        other = Table(survey, applied(restated(data.schema, survey), survey, []), None) if fits else None
    elif (
        data.schema
        and data.schema.is_file
        and data.schema.label
        and data.schema.label.position != GIVEN_LABEL
    ):
        other = _like(other, None, data.schema, {})  # It may have been judged by itself, with other classes.
    if other is None or other.names != data.features.names:
        raise InputError(f"The {whose} rows must have the columns of X, in the same order.")
    for index, position in enumerate(other.file_columns):
        summary, column = (
            other.survey.summaries.get(position),
            data.features.column(index) if data.features.columns else None,
        )
        if summary and 2 * summary.rows["words"] > summary.present and getattr(column, "ordered", True):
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
    known = np.arange(data.rows) if data.positions is None else data.positions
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
