"""From a table to its checked rows: in memory, or left in their chunks."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_factor, factorise
from ironsieve.counting.partition import Partition
from ironsieve.counting.runs import places_in_runs
from ironsieve.counting.weights import checked_weights
from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_CLASSES, too_many_classes
from ironsieve.parallel.chunks import Chunks
from ironsieve.parallel.threads import Workers
from ironsieve.schema.cells import Cells, Column, to_column
from ironsieve.schema.kinds import as_codes, find_kind
from ironsieve.schema.names import Columns, listed_references
from ironsieve.schema.schema import Task
from ironsieve.schema.summary import summarise, summarise_all
from ironsieve.table.data import Data, bins_of_label, labelled_chunks
from ironsieve.table.features import Features, typed_column
from ironsieve.table.frame_survey import one_column
from ironsieve.table.labels import check_classes, check_unlabelled, label_notes, labelled_rows
from ironsieve.table.source_caps import capped
from ironsieve.table.table import Table
from ironsieve.table.tallies import sharpened, tallies


def data_of(table: Table, options: Mapping[str, Any], needs_label: bool = True) -> Data:
    """Bring a table's rows into memory, without those that lack a label or a weight. A sparse X stays sparse."""
    weights = checked_weights(options.get("sample_weight"), table.rows)
    sources, source_column = None, None
    if options.get("groups") is not None:
        groups, source_column = column_or_values(table, options["groups"], "groups")
        sources = groups.partition
        cap = capped(sources, weights, options.get("cap"))[1]
        table = _judged_with_caps(table, sources, cap, vouched_for(options))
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
    schema, chunks = table.schema, table.survey.chunks.limited(workers.count)
    if schema.label is None:
        raise table.survey.no_label()

    def labels(_: Sequence[int]) -> Chunks[list[Column]]:
        return labelled_chunks(chunks, table, ()).map(lambda rows: [rows.raw_label])

    (tally,) = tallies(labels, [0], MOST_CLASSES, "Counting classes")
    rows, regression = int(tally.counts.sum()), bool(schema.label.regression)
    check_unlabelled(table.rows - rows, table.rows)
    if rows < table.rows:
        chunks = chunks.only(
            labelled_chunks(chunks, table, ()).map(lambda own: own.rows).listed("Counting classes")
        )
    if not (tally.exact or regression):
        raise too_many_classes()
    check_classes(tally.values, rows, regression, task)
    tally = sharpened(labels, {0: tally}, bins_of_label(rows), "Binning the label")[0]
    return Data(
        Features(rows, len(table.file_columns), None if schema.names is None else table.names),
        Factor(Partition.of(np.arange(len(tally.values)), len(tally.values)), tally.values, tally.ordered),
        None,
        regression,
        origin=table,
        schema=schema,
        notes=table.notes + label_notes(table.rows, table.rows - rows, regression),
        apart=chunks,
        label_rows=tally.counts,
    )


def _judged_with_caps(table: Table, sources: Partition, cap: int, vouched: tuple[Any, ...]) -> Table:
    """Judge the schema on at most `cap` evenly spaced rows of each source, so that a flood cannot change it."""
    sizes = sources.sizes()
    if table.roles is None or sizes.max() <= cap:
        return table
    order = sources.codes.argsort(kind="stable")
    rank, own = places_in_runs(sizes), sizes.repeat(sizes)
    survey = table.take(np.sort(order[rank * cap % own < cap])).survey
    survey = replace(survey, summaries=summarise_all(survey.chunks, survey.rows, survey.width))
    keep = with_positions(table.roles.keep, table.locate(vouched))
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
    return as_factor(to_column(typed_column(chunks, position, column))), name


def vouched_for(options: Mapping[str, Any]) -> tuple[Any, ...]:
    """List the columns that the user wants as candidates, whatever they look like."""
    return (*listed_references(options.get("keep")), *listed_references(options.get("include")))


def with_positions(references: Columns, positions: list[int]) -> tuple[Any, ...]:
    """Add some positions in the file to a user's references to columns."""
    return (*listed_references(references), *(f"index:{position}" for position in positions))
