"""Which column of a file is the label, and what its values mean."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError, unknown
from ironsieve.tables.arrow import to_dictionary
from ironsieve.tables.dialect import LABEL_NAMES, MISSING

_UNLABELLED = set(MISSING) - {"-", "None"}  # Those two also name classes.
_FEW_CLASSES = 30


def clear_label(names: list[str], columns: list[Any], named: bool) -> int:
    """The label where nobody said which: by its name or, in a file without names, by its place."""
    for group in (LABEL_NAMES[:-1], LABEL_NAMES[-1:]):
        matches = [index for index, name in enumerate(names) if name.lower() in group]
        if len(matches) == 1 and (group[0] != "y" or "x" not in map(str.lower, names)):
            return matches[0]
        if matches:
            break
    if not named and _few_values(columns[-1]) and not _few_values(columns[0]):
        return len(names) - 1
    likely = [
        repr(name)
        for name, column in zip(names[::-1][:200], columns[::-1], strict=False)
        if _few_values(column)
    ]
    hint = f" Columns with few values: {', '.join(likely[:8])}." if likely else ""
    raise InputError(f"It is not clear which column is the label. Name it with --label.{hint}")


def _few_values(column: Any) -> bool:
    return not pa.types.is_nested(column.type) and 2 <= len(column.unique()) <= min(
        _FEW_CLASSES, len(column) // 2
    )


def label_values(column: Any, suffix: str, benign: object, notes: list[str]) -> np.ndarray:
    codes, values = to_dictionary(column)
    if any(isinstance(value, str) for value in values):
        values = _merge_spellings(
            codes, [(value or "").strip().removesuffix(suffix) for value in values], notes
        )
    if benign is not None:
        known = [value for value in values if value is not None and value == value]
        wanted = str(benign).strip().removesuffix(suffix)
        matches = [value for value in known if _same_label(value, wanted)]
        if not matches:
            raise unknown("benign label", benign, dict.fromkeys(known))
        name, other = str(matches[0]), "other" if wanted.casefold() == "attack" else "attack"
        values = [
            None if value is None or value != value else name if value in matches else other
            for value in values
        ]
    values += [None] * bool((codes < 0).any())
    numeric = all(isinstance(value, int | float) for value in values)
    return np.array(values, None if numeric else object)[codes]


def _same_label(value: object, wanted: str) -> bool:
    return wanted.casefold() in (str(value).casefold(), str(value).removesuffix(".0"), f"{value}.0")


def _merge_spellings(codes: np.ndarray, texts: list[str], notes: list[str]) -> list[str | None]:
    """Labels that differ only in case take their commonest spelling."""
    counts = Counter[str]()
    for text, count in zip(texts, np.bincount(codes[codes >= 0], minlength=len(texts)).tolist(), strict=True):
        counts[text] += count
    spelling: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if len(text) > 1 and spelling.setdefault(text.casefold(), text) != text:
            notes.append(f"Read the label {text!r} as {spelling[text.casefold()]!r}.")
    return [None if text in _UNLABELLED else spelling.get(text.casefold(), text) for text in texts]
