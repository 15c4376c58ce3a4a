"""Tell a row of names from a row of data."""

import re
from typing import Any

import numpy as np

from ironsieve.io.chunk import LABEL_NAMES, MISSING

_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_AMOUNT = re.compile(r"[<>]?[+-]?[$£¥€]?\d[\d.,' ]*[%€]?")


def is_numeral(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _is_amount(cell: str) -> bool:
    """Whether a cell is a number in a spelling such as 1,234.50, $5 or <0.1, or in the plain one."""
    return is_numeral(cell) or bool(_AMOUNT.fullmatch(cell))


def names_label(cells: list[str], body: list[list[str]], label: object) -> bool:
    """Whether a row holds the name that the user gave for the label, or a usual one that is no class below it."""
    asked = str(label).strip().lower() if isinstance(label, str) and not label.isdecimal() else None
    return any(
        cell.lower() == asked
        or (cell.lower() in LABEL_NAMES and not any(row[place] == cell and row != cells for row in body))
        for place, cell in enumerate(cells)
    )


def is_header(first: list[str], body: list[list[str]], label: object) -> bool:
    """Whether a row names the columns of the rows below it."""
    if names_label(first, body, label) or first == [f"x{index}" for index in range(len(first))]:
        return True
    if not body:
        return not any(map(is_numeral, first))
    columns = list(zip(first, *(cells for cells in body if cells != first), strict=True))
    has_numbers = False
    for top, *below in columns:
        present = [cell for cell in below if cell not in MISSING]
        if present and sum(map(is_numeral, present)) > 0.8 * len(present):
            if top not in MISSING and not _is_amount(top) and top not in below:
                return True
            has_numbers = True
    recurring = sum(top in below for top, *below in columns)
    return _is_numbered(columns) or (not has_numbers and 2 * recurring < len(first))


def is_units(first: list[str], body: list[list[str]]) -> bool:
    """Whether the row below the header has no number and no value that comes again, but words above numbers."""
    if any(map(_is_amount, first)):
        return False
    if set(first) == {"", "-"}:  # A dash says "no unit".
        return True
    columns = [(top, below) for top, *below in zip(first, *body, strict=True) if top not in MISSING]
    if any(top in below for top, below in columns):
        return False
    return any(2 * sum(map(is_numeral, below)) > len(below) > 2 for _, below in columns)


def _is_numbered(columns: list[tuple[str, ...]]) -> bool:
    """Whether the first cells are numbers that name their columns, such as positions, wavelengths or gene ids."""
    numbered = [column for column in columns if is_numeral(column[0])]
    tops = [column[0] for column in numbered]
    if len(tops) > 2 and any(tops == [str(n + base) for n in range(len(tops))] for base in (0, 1)):
        return True
    if len(set(tops)) < max(2, len(tops)):
        return False
    rows = np.array(
        [
            [float(cell.replace(",", ".")) if is_numeral(cell) else np.nan for cell in each]
            for each in numbered
        ]
    ).T
    is_ordered: Any = (rows[:, 1:] > rows[:, :-1]).all(axis=1) | (rows[:, 1:] < rows[:, :-1]).all(axis=1)
    alone_ordered = is_ordered[0] and is_ordered.mean() < 0.25
    stands_apart = ((rows[1:] >= rows[0]).any(axis=0) != (rows[1:] <= rows[0]).any(axis=0)).mean() > 0.75
    names_classes = any(
        top not in MISSING and not is_numeral(top) and top not in below and 4 * len(set(below)) <= len(below)
        for top, *below in columns
    )
    return bool((alone_ordered and len(tops) >= 10) or (names_classes and (stands_apart or alone_ordered)))
