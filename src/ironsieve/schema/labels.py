"""Decide which column is the label, what its classes are, and which class each row has."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import get_args

import numpy as np

from ironsieve.counting.factors import Factor, from_dictionary
from ironsieve.errors import InputError, unknown
from ironsieve.io.chunk import LABEL_NAMES, MISSING
from ironsieve.schema.cells import Cells
from ironsieve.schema.kinds import as_codes, find_kind
from ironsieve.schema.layouts import Layout
from ironsieve.schema.names import are_placeholders, find_column, spelling_key
from ironsieve.schema.schema import Decision, Kind, LabelSchema, Roles, Task
from ironsieve.schema.survey import Survey
from ironsieve.schema.task import is_amount

_UNLABELLED = set(MISSING) - {"-", "None"}  # Those two also name classes.
_CASE_MATTERS = re.compile(r"(?i)(?!no|ok|on)[a-z]{1,2}|(([a-z])[/|]?\2[ ;]?)+")


def label_position(survey: Survey, wanted: Hashable, layout: Layout | None) -> int | None:
    """Find the label among a file's columns."""
    names = survey.names or ()
    if wanted is not None:
        return find_column(wanted, names)
    position = layout.label_position(names) if layout else None
    position = _named_label(names) if position is None and not survey.is_indexed else position
    if position is None and survey.label is not None:
        return names.index(survey.label)
    is_unnamed, last = position is None and are_placeholders(names), len(names) - 1
    return last if is_unnamed and survey.has_few_values(last) and not survey.has_few_values(0) else position


def _named_label(names: Sequence[Hashable]) -> int | None:
    """Find the one column whose name says most clearly that it is the label."""
    lowered = [str(name).lower() for name in names]
    for pattern in (
        "|".join(LABEL_NAMES),
        "y" if "x" not in lowered else "",
        r"(attack|binary|class|is)[\W_]?(label|attack)",
        r".*[\W_]label|label[\W_].*",
    ):
        if found := list(filter(re.compile(pattern).fullmatch, lowered)):
            return lowered.index(found[0]) if len(found) == 1 else None
    return None


def find_label(
    survey: Survey,
    position: int,
    roles: Roles,
    layout: Layout | None,
    decisions: list[Decision],
    notes: list[str],
) -> LabelSchema:
    """Decide the task and the classes."""
    if roles.task not in get_args(Task):
        raise unknown("task", roles.task, get_args(Task))
    name, summary = survey.name(position), survey.summary(position)
    typing = find_kind(name, summary, roles.day_first)
    column, regression = typing.column, roles.task == "regression"
    decisions += typing.decisions
    if column.kind == Kind.NESTED:
        raise InputError("The label must hold one value in each row, but it holds lists or records.")
    if regression and column.is_category:
        raise InputError("Regression needs a label that is numbers.")
    counts = None if regression else survey.counts(position, column)
    if roles.task == "auto" and not (column.is_category or roles.benign):
        regression, margin = is_amount(name, *counts) if counts else (True, 1)
        decisions.append(Decision(name, "task", "regression" if regression else "classification", margin))
    if regression:
        typing.check(notes)
        return LabelSchema(position, name, column, True, None)
    if not column.is_category and (column := as_codes(summary, column)).is_text:
        counts = survey.counts(position, column)
    classes = _classes(*counts, notes) if counts else None
    benign = tuple({find_class(each, classes or (), "benign label"): 0 for each in roles.benign})
    label = LabelSchema(position, name, column, False, classes, benign, bool(benign))
    # "a" means the class "A" only until a row has "a".
    spellings = {_key(each) for each in benign if isinstance(each, str)}
    is_firm = not spellings or spellings.issuperset(_key(_trimmed(str(each))) for each in roles.benign)
    if (
        not benign
        and layout
        and layout.label_is_flag
        and position == layout.label_position(survey.names or ())
    ):
        flag = tuple(each for each in classes or () if str(each).removesuffix(".0") in ("0", "1"))
        is_firm = flag == classes  # A row of 0 or 1 that comes or goes could merge the others or part them.
        label = label._replace(classes=flag, closed=True) if len(flag) == 2 else label
    decisions += [Decision(name, "classes", "", 1)] * (not is_firm)
    return label


def _classes(values: np.ndarray, sizes: np.ndarray, notes: list[str]) -> tuple[Hashable, ...]:
    """List the classes. Labels that differ only in case, spacing or a last period take their commonest spelling."""
    if values.dtype != object:
        return tuple(values.tolist())
    rows = Counter[Hashable]()
    for value, size in zip(values.tolist(), sizes.tolist(), strict=True):
        rows[_trimmed(value)] += size
    spelling: dict[Hashable, Hashable] = {}
    for value in sorted(rows.keys() - _UNLABELLED, key=lambda value: (-rows[value], str(value))):
        if spelling.setdefault(_key(value), value) != value:
            notes.append(f"Read the label {value!r} as {spelling[_key(value)]!r}.")
    return tuple(sorted(spelling.values(), key=str))


def _trimmed(value: Hashable) -> Hashable:
    """Take off the padding, and the period with which KDD Cup 99 ends each label."""
    return re.sub(r"(?<=[\w_]{3})\.$", "", value.strip()) if isinstance(value, str) else value


def _key(value: Hashable) -> Hashable:
    """Give the spellings of one label one key. Single letters, symbols and genotypes such as Aa keep their case."""
    if not isinstance(value, str):
        return value
    return value.strip() if _CASE_MATTERS.fullmatch(value.strip()) else spelling_key(value)


def find_class(wanted: object, classes: Iterable[Hashable], what: str = "label") -> Hashable:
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
    return from_dictionary(written.partition.codes, [*values, None])


def two_classes(benign: Sequence[Hashable]) -> tuple[str, str]:
    """Name the harmless class, and the one that all others become."""
    return str(benign[0]), "other" if str(benign[0]).casefold() == "attack" else "attack"
