"""Use a schema on other rows. Nothing is judged again: what does not fit is counted."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from operator import add

from ironsieve.schema.cells import Cells
from ironsieve.schema.kinds import examples, misfits
from ironsieve.schema.labels import read_label, two_classes
from ironsieve.schema.schema import GIVEN_LABEL, NUMBERS, SHORT_FILE, ColumnSchema, Kind, LabelSchema, Schema
from ironsieve.schema.set_aside import UNUSED
from ironsieve.schema.survey import Survey

_UNUSED = ColumnSchema(set_aside=UNUSED)


def applied(schema: Schema, survey: Survey, notes: list[str]) -> Schema:
    """Fit a schema to a table that starts with its columns. What the user should know is added to `notes`."""
    label, unused = schema.label, range(schema.width, survey.width)
    columns = dict.fromkeys(unused, _UNUSED) | dict(schema.columns)
    if label and not _has_label(survey, label.position):
        columns, label = columns | ({} if label.position == GIVEN_LABEL else {label.position: _UNUSED}), None
    read = dict.fromkeys(survey.summaries.keys() - {GIVEN_LABEL}, NUMBERS) | columns
    if label:  # Whatever is not among the classes is a new one.
        read[label.position] = label.column if label.regression else _UNUSED
    for position, column in sorted(read.items()):
        if not column.set_aside and (position in survey.summaries or column.kind == Kind.DATE):
            notes += filter(None, [misfits(survey.name(position), survey.summary(position), column)])
    if label and label.classes:
        notes += _new_labels(label, survey)
    if unused:
        notes.append(f"Left out {len(unused):,} column(s) that the training table does not have.")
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


def _has_label(survey: Survey, position: int) -> bool:
    if position == GIVEN_LABEL:
        return survey.has_y
    return bool(survey.summary(position).present or survey.summary(position).rows["texts"])


def _new_labels(label: LabelSchema, survey: Survey) -> list[str]:
    """Word how many rows have a label that the schema does not know, if any do."""
    counts = survey.chunks.map(partial(_count_new_labels, label)).reduce(add, "Counting classes")
    fate = "They count as attacks" if label.closed else "Each such label is a class of its own"
    return [
        f"{counts.total():,} row(s) have one of {len(counts):,} label(s) that the schema does not know, such as "
        f"{examples(counts)}. {fate}."
    ] * bool(counts)


def _count_new_labels(label: LabelSchema, cells: Cells) -> Counter[Hashable]:
    partition, values, _ = read_label(label._replace(closed=bool(label.benign)), cells, merge_attacks=False)
    known = {*(label.classes or ()), *(two_classes(label.benign) if label.benign else ())}
    sizes = zip(values.tolist(), partition.sizes().tolist(), strict=False)
    return Counter({value: int(size) for value, size in sizes if value not in known})
