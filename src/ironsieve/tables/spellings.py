"""Values that may be one name, spelled in two ways."""

import unicodedata
from typing import Any

import numpy as np

_MOST_CATEGORIES = 10_000
_RARE = 0.1


def spelling_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def stray_spelling_note(name: str, codes: np.ndarray, values: Any) -> str | None:
    """Such values stay apart, since case can carry meaning, but a rare one is more likely a slip."""
    if len(values) > _MOST_CATEGORIES:
        return None
    texts = [text or "" for text in values.to_pylist()]
    keys = list(map(spelling_key, texts))
    if len(set(keys)) == len(keys):
        return None
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    commonest: dict[str, int] = {}
    for index in np.argsort(-counts, kind="stable").tolist():
        usual = commonest.setdefault(keys[index], index)
        if 0 < counts[index] <= max(1, _RARE * counts[usual]) < counts[usual]:
            return (
                f"Column {name!r}: {texts[index]!r} ({counts[index]:,} row(s)) is kept apart from "
                f"{texts[usual]!r} ({counts[usual]:,}). Correct it if they are the same."
            )
    return None
