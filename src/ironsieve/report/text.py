"""Results as plain text for a terminal."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len

from ironsieve.results.selection import Selection

_MOST_LISTED = 12


def printable(text: object) -> str:
    """Control codes, line breaks and direction marks from data are shown, not obeyed."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else character
        for character in str(text)
    )


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False, default=str)


def grid(header: Sequence[str], rows: Sequence[Sequence[object]], left: Sequence[int] = (1,)) -> str:
    """Aligned columns: to the right, but for those in `left`."""
    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - cell_len(cell))
        return cell + gap if index in left else gap + cell

    return "\n".join(" " + "  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines)


def summary(selection: Selection, layout: str | None = None) -> str:
    """What was read, and how it was selected from."""
    label = "" if selection.label is None else f" of {selection.label!r}"
    bins = {"none": "the values as they are", "mdl": "MDL bins"}.get(selection.bins, f"{selection.bins} bins")
    bins = f"up to {selection.n_bins} {bins}" if selection.n_bins else bins
    return printable(
        f"{layout + ', ' if layout else ''}{selection.rows:,} rows, {selection.columns:,} features, "
        f"{selection.classes:,} classes{label}. {selection.method.upper()} on {bins}."
    )


def remarks(selection: Selection) -> list[str]:
    listed = [f"{name} ({reason})" for name, reason in selection.set_aside[:_MOST_LISTED]]
    if (more := len(selection.set_aside) - len(listed)) > 0:
        listed.append(f"and {more:,} more, which --json lists")
    return [*([f"Set aside: {'; '.join(listed)}."] if listed else []), *selection.notes]


def selection_text(selection: Selection, layout: str | None = None) -> str:
    rows = [
        (
            rank,
            pick.name,
            *(_bits(value) for value in (pick.score, pick.relevance, pick.lead, pick.cumulative)),
        )
        for rank, pick in enumerate(selection.features, 1)
    ]
    header = ("#", "feature", "score", "MI (bits)", "lead", f"joint MI (of {selection.label_entropy:.4f})")
    return f"{summary(selection, layout)}\n{grid(header, rows)}"


def _bits(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
