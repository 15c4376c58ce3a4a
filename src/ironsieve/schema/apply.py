"""Use a schema on other rows. Nothing is judged again: what does not fit is counted."""

from dataclasses import replace

from ironsieve.schema.infer import UNUSED, Survey
from ironsieve.schema.kinds import misfits
from ironsieve.schema.schema import GIVEN_LABEL, ColumnSchema, Kind, Schema


def applied(schema: Schema, survey: Survey, notes: list[str]) -> Schema:
    """Fit a schema to a table that starts with its columns. What the user should know is added to `notes`."""
    label, set_aside = schema.label, schema.set_aside
    if label and not (
        survey.has_y if label.position == GIVEN_LABEL else survey.summary(label.position).rows.total()
    ):
        set_aside[label.position], label = UNUSED, None
    if label and label.column.kind == Kind.CODE and survey.summary(label.position).rows["words"]:
        label = label._replace(column=label.column._replace(has_words=True))  # They are new classes.
    columns = {
        position: ColumnSchema(set_aside=UNUSED)
        for position in (*set_aside, *range(schema.width, survey.width))
    }
    columns = {
        position: column for position, column in (columns | dict(schema.columns)).items() if position >= 0
    }
    for position, summary in sorted(survey.summaries.items()):
        column = (
            label.column if label and position == label.position else columns.get(position, ColumnSchema())
        )
        if not column.set_aside and (note := misfits(survey.name(position), summary, column)):
            notes.append(note)
    if extra := survey.width - schema.width:
        notes.append(f"Left out {extra:,} column(s) that the training table does not have.")
    return replace(
        schema,
        names=survey.names,
        width=survey.width,
        columns=columns,
        label=label,
        decisions=(),
        dedupe=False,
    )
