"""Decide which column is the label, what its classes are, and which class each row has."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.errors import InputError, unknown
from ironsieve.io.chunk import LABEL_NAMES, MISSING
from ironsieve.io.limits import MOST_CLASSES
from ironsieve.parallel.chunks import Chunks
from ironsieve.schema.cells import Cells
from ironsieve.schema.kinds import as_codes, find_kind
from ironsieve.schema.names import spelling_key
from ironsieve.schema.rulings import Ruling
from ironsieve.schema.schema import ColumnSchema, Decision, Kind, LabelSchema, Roles, Task
from ironsieve.schema.summary import ColumnSummary
from ironsieve.schema.task import is_amount

_FEW_CLASSES = 30
_TASKS = get_args(Task)
_UNLABELLED = set(MISSING) - {"-", "None"}  # Those two also name classes.
_CASE_MATTERS = re.compile(r"(?i)(?!no|ok|on)[a-z]{1,2}|(([a-z])[/|]?\2[ ;]?)+")


class ValueCounts(NamedTuple):
    """A column's distinct values, and the rows of each."""

    values: np.ndarray
    rows: np.ndarray


def count_values(chunks: Chunks[Cells], position: int, column: ColumnSchema) -> ValueCounts | None:
    """Count the rows of each value. None if there are more values than there can be classes."""
    return chunks.map(partial(_counts, position, column)).reduce(_merged, "Counting classes")


def _counts(position: int, column: ColumnSchema, cells: Cells) -> ValueCounts | None:
    partition, values, _ = cells.distinct(position, column)
    return ValueCounts(values, partition.sizes()[: len(values)]) if len(values) <= MOST_CLASSES else None


def _merged(first: ValueCounts | None, second: ValueCounts | None) -> ValueCounts | None:
    if first is None or second is None:
        return None
    values = [*first.values.tolist(), *second.values.tolist()]
    partition, distinct, _ = from_dictionary(np.arange(len(values)), values)
    rows = partition.sizes(np.append(first.rows, second.rows)).astype(np.int64)
    return ValueCounts(distinct, rows) if len(distinct) <= MOST_CLASSES else None


def named_label(names: Sequence[Hashable]) -> int | None:
    """Find the one column whose name says that it is the label."""
    lowered = [str(name).lower() for name in names]
    for pattern in (
        "|".join(LABEL_NAMES),
        "y" if "x" not in lowered else "",
        r"(attack|binary|class|is)[\W_]?(label|attack)",
    ):
        test = re.compile(pattern).fullmatch
        if found := [position for position, name in enumerate(lowered) if test(name)]:
            return found[0] if len(found) == 1 else None
    found = [
        position for position, name in enumerate(lowered) if re.fullmatch(r".*[\W_]label|label[\W_].*", name)
    ]
    return found[0] if len(found) == 1 else None


def has_few_values(counts: ValueCounts | None) -> bool:
    """Whether a few values, but more than one, make up nearly all of a column."""
    if counts is None or len(counts.values) < 2:
        return False
    total = counts.rows.sum()
    return np.sort(counts.rows)[::-1][: min(_FEW_CLASSES, total // 2)].sum() > 0.95 * total


def find_label(
    chunks: Chunks[Cells],
    position: int,
    name: Hashable,
    summary: ColumnSummary,
    roles: Roles,
    notes: list[str],
) -> tuple[LabelSchema, list[Decision]]:
    """Judge the label's column."""
    if roles.task not in _TASKS:
        raise unknown("task", roles.task, _TASKS)
    typing = find_kind(name, summary, roles.day_first)
    column, decisions = typing.column, list(typing.decisions)
    if column.kind == Kind.NESTED:
        raise InputError("The label must hold one value in each row, but it holds lists or records.")
    is_ordered = column.kind in (Kind.NUMBER, Kind.DATE)
    if roles.task == "regression" and not is_ordered:
        raise InputError("Regression needs a label that is numbers.")
    counts = None if roles.task == "regression" else count_values(chunks, position, column)
    regression = roles.task == "regression"
    if roles.task == "auto" and is_ordered and not roles.benign:
        regression, margin = Ruling(True, 1) if counts is None else is_amount(name, *counts)
        decisions.append(Decision(name, "task", "regression" if regression else "classification", margin))
    if regression:
        typing.check(notes)
        return LabelSchema(position, name, column, True, None), decisions
    if is_ordered and (column := as_codes(summary, column)).is_text:
        counts = count_values(chunks, position, column)
    classes = None if counts is None else _classes(counts, notes)
    benign = roles.benign and tuple(
        {find_class(each, classes or (), "benign label"): 0 for each in roles.benign}
    )
    spellings = {_key(each) for each in benign if isinstance(each, str)}
    if spellings and not spellings.issuperset(_key(_trimmed(str(each))) for each in roles.benign):
        # "a" means the class "A" only until a row has "a".
        decisions.append(Decision(name, "classes", "", 1))
    return LabelSchema(position, name, column, False, classes, benign, bool(benign)), decisions


def _classes(counts: ValueCounts, notes: list[str]) -> tuple[Any, ...]:
    """List the classes. Labels that differ only in case, spacing or a last period take their commonest spelling."""
    if counts.values.dtype != object:
        return tuple(counts.values.tolist())
    rows = Counter[Any]()
    for value, count in zip(counts.values.tolist(), counts.rows.tolist(), strict=True):
        rows[_trimmed(value)] += count
    spelling: dict[Hashable, Any] = {}
    for value in sorted(rows.keys() - _UNLABELLED, key=lambda value: (-rows[value], str(value))):
        if spelling.setdefault(_key(value), value) != value:
            notes.append(f"Read the label {value!r} as {spelling[_key(value)]!r}.")
    return tuple(sorted(spelling.values(), key=str))


def _trimmed(value: Any) -> Any:
    """Take off the padding, and the period with which KDD Cup 99 ends each label."""
    return re.sub(r"(?<=[\w_]{3})\.$", "", value.strip()) if isinstance(value, str) else value


def _key(value: Any) -> Hashable:
    """Give the spellings of one label one key. Single letters, symbols and genotypes such as Aa keep their case."""
    if not isinstance(value, str):
        return value
    return value.strip() if _CASE_MATTERS.fullmatch(value.strip()) else spelling_key(value)


def find_class(wanted: object, classes: Iterable[Any], what: str = "label") -> Any:
    """Find the class that a user means, whatever its case, and whether it is given as text or as a number."""
    classes = list(classes)

    def loosely(value: object) -> str:
        return spelling_key(str(value)).removeprefix("+").removesuffix(".0")

    for same in (
        lambda value: value == wanted or str(value) == str(wanted),
        lambda value: loosely(value) == loosely(wanted),
    ):
        if len(found := list(filter(same, classes))) == 1:
            return found[0]
    raise unknown(what, wanted, classes)


def read_label(label: LabelSchema, cells: Cells, merge_attacks: bool = True) -> Factor:
    """Give each row its class, or its quantity. A label that the schema does not know is a class, as it is spelled."""
    written = cells.distinct(label.position, label.column)
    if label.regression or (written.values.dtype != object and not label.closed):
        return written
    spelling = {
        key: each
        for each in label.classes or ()
        for key in (_key(each), str(each).removesuffix(".0"), str(each))
    }
    values = [
        None if value in _UNLABELLED else spelling.get(_key(value), value)
        for value in map(_trimmed, written.values.tolist())
    ]
    if label.benign and merge_attacks:
        values = [
            None if value is None else two_classes(label.benign)[value not in label.benign]
            for value in values
        ]
    elif label.closed and not label.benign:  # A flag is raised by anything but its first class.
        harmless, raised = label.classes or ()
        values = [value if value in (None, harmless) else raised for value in values]
    if written.values.dtype == object and not written.ordered and values == written.values.tolist():
        return written
    return from_dictionary(written.partition.codes, [*values, None])


def two_classes(benign: Sequence[Any]) -> tuple[str, str]:
    """Name the harmless class, and the one that all others become."""
    return str(benign[0]), "other" if str(benign[0]).casefold() == "attack" else "attack"
