"""A `Schema` as a JSON object, and back."""

from ironsieve.schema.schema import GIVEN_LABEL, ColumnSchema, Decision, Kind, LabelSchema, Schema
from ironsieve.schema.set_aside import UNUSED, Reason
from ironsieve.selection.stored.records import read, written
from ironsieve.selection.stored.values import JsonObject, decoded_names, encoded, encoded_names, field, fields

MOST_COLUMNS = 2**28


def encoded_reason(reason: Reason | None) -> JsonObject | None:
    return None if reason is None else {"kind": reason.kind, "says": str(reason), "is_leak": reason.is_leak}


def decoded_reason(entry: JsonObject) -> Reason:
    reason = Reason(field(entry, "kind", str), field(entry, "says", str), field(entry, "is_leak", bool))
    return UNUSED if reason.kind == UNUSED.kind else reason


def encoded_schema(schema: Schema) -> JsonObject:
    """Give a schema as JSON holds it. Columns that are read alike share an entry."""
    alike: dict[ColumnSchema, list[int]] = {}
    for position, column in sorted(schema.columns.items()):
        alike.setdefault(column, []).append(int(position))
    return {
        "from_file": schema.is_file,
        "width": schema.width,
        "names": None if schema.names is None else encoded_names(schema.names),
        "columns": [_encoded_column(column) | {"positions": own} for column, own in alike.items()],
        "label": schema.label and _encoded_label(schema.label),
        "layout": schema.layout,
        "missing": list(schema.missing),
        "dedupe": bool(schema.dedupe),
        "decisions": written(tuple[Decision, ...], schema.decisions),
    }


def decoded_schema(entry: JsonObject) -> Schema:
    """Undo `encoded_schema`."""
    width = field(entry, "width", int)
    names = field(entry, "names", list, None)
    label = (own := field(entry, "label", dict, None)) and _decoded_label(own)
    columns = {
        position: column
        for group in fields(entry, "columns", dict)
        for column in [_decoded_column(group)]
        for position in fields(group, "positions", int)
    }
    positions = [*columns, *([label.position] if label and label.position != GIVEN_LABEL else [])]
    if not 0 < width <= MOST_COLUMNS or not all(0 <= position < width for position in positions):
        raise ValueError("a column lies outside the table")
    return Schema(
        names=None if names is None else decoded_names(names, width),
        width=width,
        columns=columns,
        label=label or None,
        layout=field(entry, "layout", str, None),
        missing=fields(entry, "missing", str),
        decisions=read(tuple[Decision, ...], entry["decisions"], "decisions"),
        dedupe=field(entry, "dedupe", bool),
        is_file=field(entry, "from_file", bool),
    )


def _encoded_column(column: ColumnSchema) -> JsonObject:
    return {
        "holds": column.kind.value,
        "second_reading": bool(column.second_reading),
        "has_words": bool(column.has_words),
        "set_aside": encoded_reason(column.set_aside),
    }


def _decoded_column(entry: JsonObject) -> ColumnSchema:
    reason = field(entry, "set_aside", dict, None)
    return ColumnSchema(
        Kind(field(entry, "holds", str)),
        field(entry, "second_reading", bool),
        field(entry, "has_words", bool),
        decoded_reason(reason) if reason else None,
    )


def _encoded_label(label: LabelSchema) -> JsonObject:
    return {
        "name": encoded(label.name),
        "position": None if label.position == GIVEN_LABEL else label.position,
        **_encoded_column(label.column),
        "regression": bool(label.regression),
        "classes": None if label.classes is None else list(map(encoded, label.classes)),
        "benign": list(map(encoded, label.benign)),
        "closed": bool(label.closed),
    }


def _decoded_label(entry: JsonObject) -> LabelSchema:
    position = field(entry, "position", int, None)
    return LabelSchema(
        GIVEN_LABEL if position is None else position,
        field(entry, "name"),
        _decoded_column(entry),
        field(entry, "regression", bool),
        None if entry["classes"] is None else fields(entry, "classes"),
        fields(entry, "benign"),
        field(entry, "closed", bool),
    )
