"""One description of a result, which a terminal and a notebook both show."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from textwrap import fill
from typing import Any, NamedTuple

from rich.cells import cell_len

from ironsieve.io.escapes import printable as printable

_MOST_NAMED = 5


def _markup(text: object) -> str:
    # Notebooks typeset what stands between dollar signs, unless a tag parts them.
    return "".join(
        f"<span>{character}</span>" if character in "$\\" else character
        for character in escape(printable(text))
    )


def decimals(value: float | None, digits: int = 4) -> str:
    """Write a number to a fixed count of decimals, or a dash for None."""
    return "-" if value is None else f"{value:.{digits}f}"


def points(share: float) -> str:
    """Word a difference between two shares in percentage points."""
    return f"{100 * share:z.2f}"


def in_words(names: Iterable[object]) -> str:
    """List a few names, and count the others."""
    words = list(map(str, names))
    more = f" and {len(words) - _MOST_NAMED:,} more" if len(words) > _MOST_NAMED else ""
    return ", ".join(words[:_MOST_NAMED]) + more


def signed_points(share: float) -> str:
    """Word a change of a share in percentage points, with its sign."""
    return f"{100 * share:+z.1f}"


def percent(ratio: float) -> str:
    return f"{100 * ratio:g}%"


class Sentence(NamedTuple):
    """A line of text, which a terminal breaks at 100 characters if it `wraps`."""

    text: str
    wraps: bool = False

    def __str__(self) -> str:
        text = printable(self.text)
        return fill(text, 100, subsequent_indent="  ", break_on_hyphens=False) if self.wraps else text

    def html(self) -> str:
        return f"<p>{_markup(self.text)}</p>"


GAP = Sentence("")


class Grid(NamedTuple):
    """A table whose columns align to the right, but for those in `left`."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: Sequence[int] = (1,)

    def __str__(self) -> str:
        lines = [[printable(cell) for cell in line] for line in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

        def padded(index: int, cell: str) -> str:
            gap = " " * (widths[index] - cell_len(cell))
            return cell + gap if index in self.left else gap + cell

        return "\n".join(" " + "  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines)

    def html(self) -> str:
        def line(tag: str, cells: Sequence[object]) -> str:
            sides = ("left" if index in self.left else "right" for index in range(len(cells)))
            tags = (
                f'<{tag} style="text-align:{side}">{_markup(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(tags)}</tr>"

        return f"<table>{line('th', self.header)}{''.join(line('td', row) for row in self.rows)}</table>"


View = list[Sentence | Grid]


class Result(ABC):
    """What every verb returns: it prints, displays in a notebook, and turns into plain values."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Give the whole result as plain values that JSON can hold."""

    @abstractmethod
    def _view(self) -> View: ...

    @abstractmethod
    def remarks(self) -> list[str]:
        """List the columns that were set aside, and the notes."""

    def __str__(self) -> str:
        return "\n".join(map(str, self._view()))

    def _repr_html_(self) -> str:
        return "".join(part.html() for part in (*self._view(), *map(Sentence, self.remarks())) if part != GAP)
