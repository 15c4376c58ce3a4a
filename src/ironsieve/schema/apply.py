"""Use a schema on other rows. Nothing is judged again: what does not fit is counted."""

from collections import Counter
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

from ironsieve.schema.cells import Cells
from ironsieve.schema.infer import SHORT_FILE, UNUSED, Survey
from ironsieve.schema.kinds import misfits
from ironsieve.schema.labels import read_label, two_classes
from ironsieve.schema.schema import GIVEN_LABEL, ColumnSchema, Kind, LabelSchema, Schema


def applied(schema: Schema, survey: Survey, notes: list[str]) -> Schema:
    """Fit a schema to a table that starts with its columns. What the user should know is added to `notes`."""
    label, set_aside = schema.label, schema.set_aside
    if label and not (
        survey.has_y if label.position == GIVEN_LABEL else survey.summary(label.position).rows.total()
    ):
        set_aside[label.position], label = UNUSED, None
    columns = {
        position: ColumnSchema(set_aside=UNUSED)
        for position in (*set_aside, *range(schema.width, survey.width))
    }
    columns = {
        position: column for position, column in (columns | dict(schema.columns)).items() if position >= 0
    }
    dated = (position for position, column in schema.columns.items() if column.kind == Kind.DATE)
    for position in sorted({*survey.summaries, *dated}):
        if label and position == label.position:
            if not label.regression:
                continue
            column = label.column
        elif position == GIVEN_LABEL:
            continue
        else:
            column = columns.get(position, ColumnSchema())
        if not column.set_aside and (
            note := misfits(survey.name(position), survey.summary(position), column)
        ):
            notes.append(note)
    if label and label.classes and (note := _new_labels(label, survey)):
        notes.append(note)
    if extra := survey.width - schema.width:
        notes.append(f"Left out {extra:,} column(s) that the training table does not have.")
    return replace(
        schema,
        names=survey.names,
        width=survey.width,
        columns=columns,
        label=label,
        decisions=(SHORT_FILE,) * survey.guessed_from_rows,
        dedupe=False,
        ruled_out=(),
    )


def _new_labels(label: LabelSchema, survey: Survey) -> str:
    """Word how many rows have a label that the schema does not know, if any do."""
    counts = survey.chunks.map(partial(_count_new_labels, label)).reduce(add, "Counting classes")
    if not counts:
        return ""
    examples = sorted(counts, key=lambda value: (-counts[value], str(value)))[:3]
    fate = "They count as attacks" if label.closed else "Each such label is a class of its own"
    return (
        f"{counts.total():,} row(s) have one of {len(counts):,} label(s) that the schema does not know, such as "
        f"{', '.join(repr(str(value)[:30]) for value in examples)}. {fate}."
    )


def _count_new_labels(label: LabelSchema, cells: Cells) -> Counter[Any]:
    partition, values, _ = read_label(label._replace(closed=bool(label.benign)), cells, merge_attacks=False)
    known = {*(label.classes or ()), *(two_classes(label.benign) if label.benign else ())}
    sizes = zip(values.tolist(), partition.sizes().tolist(), strict=False)
    return Counter({value: int(size) for value, size in sizes if value not in known})
