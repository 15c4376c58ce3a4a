"""Which column of a file is the label, and what its values mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.errors import InputError, unknown
from ironsieve.io.arrow import to_dictionary
from ironsieve.schema.names import is_placeholder
from ironsieve.tables.dialect import LABEL_NAMES, MISSING
from ironsieve.tables.spellings import spelling_key

_UNLABELLED = set(MISSING) - {"-", "None"}  # Those two also name classes.
_FEW_CLASSES = 30


def clear_label(names: list[str], columns: Sequence[Any]) -> int | None:
    """The label where nobody said which: by its name or, in a file without names, by its place."""
    lowered = [name.lower() for name in names]
    for group in (LABEL_NAMES[:-1], LABEL_NAMES[-1:]):
        matches = [index for index, name in enumerate(lowered) if name in group]
        if len(matches) == 1 and (group[0] != "y" or "x" not in lowered):
            return matches[0]
        if matches:
            break
    if (
        all(map(is_placeholder, names))
        and _few_values(columns[len(names) - 1])
        and not _few_values(columns[0])
    ):
        return len(names) - 1
    return None


def no_label(names: Sequence[str], columns: Sequence[Any]) -> InputError:
    last = range(len(names))[::-1][:200]
    likely = list(islice((repr(names[index]) for index in last if _few_values(columns[index])), 8))
    hint = f" Columns with few values: {', '.join(likely)}." if likely else ""
    return InputError(f"It is not clear which column is the label. Name it with --label.{hint}")


def _few_values(column: Any) -> bool:
    return not pa.types.is_nested(column.type) and 2 <= len(column.unique()) <= min(
        _FEW_CLASSES, len(column) // 2
    )


@dataclass(frozen=True)
class Labels:
    codes: np.ndarray
    """Positions in `values`, with -1 for missing."""
    values: list[Any]
    """These may repeat, and None is missing."""

    @property
    def classes(self) -> list[Any]:
        return list(dict.fromkeys(value for value in self.values if value is not None))

    def numbered(self) -> np.ndarray:
        """Equal numbers for equal labels, and 0 for missing."""
        numbers = {value: number for number, value in enumerate([None, *self.classes])}
        return np.array([*map(numbers.get, self.values), 0])[self.codes]

    def to_numpy(self) -> np.ndarray:
        values = self.values + [None] * bool((self.codes < 0).any())
        numeric = all(isinstance(value, int | float) for value in values)
        return np.array(values, None if numeric else object)[self.codes]

    def find_benign(self, benign: object, suffix: str) -> str:
        wanted = str(benign).strip().removesuffix(suffix)
        found = [value for value in self.classes if _same_label(value, wanted)]
        if not found:
            raise unknown("benign label", benign, self.classes)
        return str(wanted if wanted in found else found[0])

    def against(self, benign: str) -> "Labels":
        other = "other" if benign.casefold() == "attack" else "attack"
        return Labels(
            self.codes,
            [
                None if value is None else benign if _same_label(value, benign) else other
                for value in self.values
            ],
        )

    def spelled_as(self, known: "Labels") -> "Labels":
        spelling = {_folded(str(value)): value for value in known.classes}
        return Labels(
            self.codes,
            [value if value is None else spelling.get(_folded(str(value)), value) for value in self.values],
        )


def as_labels(column: Any, suffix: str, notes: list[str], repeats: np.ndarray | None = None) -> Labels:
    """Each row may stand for several."""
    if pa.types.is_nested(column.type):
        raise InputError(f"The label must hold one value in each row, but it holds {column.type}.")
    codes, values = to_dictionary(column)
    if any(isinstance(value, str) for value in values):
        texts = [(value or "").strip().removesuffix(suffix) for value in values]
        if len(set(map(_folded, texts))) < len(texts):
            texts = _merge_spellings(texts, np.bincount(codes + 1, repeats, len(texts) + 1)[1:], notes)
        return Labels(codes, [None if text in _UNLABELLED else text for text in texts])
    return Labels(codes, [value if value == value else None for value in values])


def _folded(text: str) -> str:
    """A single letter keeps its case, as alphabets are classes too."""
    return spelling_key(text) if len(text) > 1 else text


def _same_label(value: object, wanted: str) -> bool:
    if isinstance(value, str):
        return spelling_key(value) == spelling_key(wanted)
    return wanted.casefold().removeprefix("+").removesuffix(".0") == str(value).casefold().removesuffix(".0")


def _merge_spellings(texts: list[str], rows: np.ndarray, notes: list[str]) -> list[str]:
    """Labels that differ only in case, spacing or a last period take their commonest spelling."""
    counts = Counter[str]()
    for text, count in zip(texts, rows.tolist(), strict=True):
        counts[text] += count
    spelling: dict[str, str] = {}
    for text in sorted(counts.keys() - _UNLABELLED, key=lambda text: (-counts[text], text)):
        if spelling.setdefault(_folded(text), text) != text:
            notes.append(f"Read the label {text!r} as {spelling[_folded(text)]!r}.")
    return [text if text in _UNLABELLED else spelling[_folded(text)] for text in texts]
