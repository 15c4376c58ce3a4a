"""Work out from its first lines how a delimited file is laid out."""

import csv
import io
import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, islice

import numpy as np

from ironsieve.errors import InputError
from ironsieve.io.chunk import MISSING, NUMBER, Chunk, ReadOptions
from ironsieve.io.cleaning import clean_text, unique_names
from ironsieve.io.formats.headers import is_header, is_numeral, is_units, names_label
from ironsieve.io.formats.known_headers import known_names
from ironsieve.io.missing import is_missing

SAMPLE_LINES = 100
_SAMPLE_SIZE = 2**18
_DELIMITERS = "\t;,| "  # By preference: where tabs or semicolons fit, commas are decimal ones.
RULER = r"[-=+|:,;\s]*(--|==)[-=+|:,;\s]*"
_TOTALS = frozenset("total,totals,subtotal,subtotals,grand total,grand totals,sum,mean,average".split(","))
_GAPS = {" ": rb"[ \t]+", "\t": rb"[ \t]{2,}|\t"}  # If values hold single spaces, wider gaps split them.
_COMMENT = re.compile(r"#+ +(?![ ,;|\t]|of )")  # "#" and "# of bytes" are names.
WORD = re.compile(r"[^\W\d]|#")
_FRACTION = r"-?(\d+{point}(\d\d?|\d{{4,}})|(0|\d{{4,}}|\d+({group}\d{{3}})+){point}\d+)"

_Row = tuple[list[str], int]
"""A row's cells, and the number of lines up to its end."""


@dataclass(frozen=True)
class Dialect:
    """How a delimited file is laid out."""

    delimiter: str
    names: list[str]
    missing: list[str]
    """The words that the parser takes for no value among numbers. Others only take a slower path."""
    texts: frozenset[str] = frozenset()
    """The columns that are not worth trying as numbers."""
    about: Chunk = field(default_factory=lambda: Chunk([], None))
    """What every chunk of the file declares."""
    header: Sequence[str] = ()
    """Its cells, which joined files repeat. Empty if it could be a row of numbers."""
    start: int = 0
    """The offset in bytes of the first row of data."""
    quoted: bool = True
    escapes_quotes: bool = False
    """Whether a quote inside quotes follows a backslash, as in R's write.table."""
    is_aligned: bool = False
    """Whether columns are split by gaps of any width, which `squeezed` turns into the delimiter."""
    is_guessed: bool = False
    """Whether no specification says what the lines are, so that some may be comments or footers."""
    starts_with_words: bool = False
    """Whether most of the first column's values are words."""
    totals: frozenset[str] = frozenset()
    """The first cells that mark a row of totals, if it leaves the `unsummed` columns blank."""
    unsummed: Sequence[int] = ()
    keeps_rows: bool = False
    """As in `ReadOptions`."""


def find_dialect(text: bytes, options: ReadOptions, delimiter: str | None = None) -> Dialect:
    """Work out a file's layout from its first lines, so that rows appended later cannot change it."""
    lines = _first_lines(text)
    plain_header = None if delimiter else _plain_header(lines, options)
    delimiter, is_aligned = (delimiter or ",", False) if delimiter or plain_header else _find_delimiter(lines)
    everything = _rows(lines, delimiter, is_aligned)
    rows = [row for row in everything if not _COMMENT.match(lines[row[1] - 1])] or everything
    width = len(plain_header) if plain_header else _usual_width(rows)
    if width < 2:
        raise InputError("Found only one column. Columns must be split by commas, semicolons, tabs or bars.")
    top, header = (0, plain_header) if plain_header else _find_header(rows, width, options)
    if not header and options.header is not False and (comments := everything.index(rows[0])):
        (start, *rest), end = everything[comments - 1]  # NumPy writes the header as a comment.
        names = [_COMMENT.sub("", start, 1), *rest][-width:]
        if len(names) == width and (len(rest) < width or start == "#"):
            rows = [(names, end), *rows]
            top, header = _find_header(rows, width, options)
    # With no header to end them, titles cannot be told from data.
    consumed = rows[top][1] if header else 0
    titles = sum(end < consumed for _, end in everything)
    notes = [f"Skipped {titles} line(s) above the header."] * bool(titles)
    consumed += bool(header and re.fullmatch(RULER, "".join(lines[consumed : consumed + 1])))
    body = [cells for cells, end in rows if len(cells) == width and end > consumed]
    if header and body and not options.keeps_rows and is_units(body[0], body[1:]):
        consumed = next(end for cells, end in rows if cells is body[0])
        notes.append(f"Skipped line {consumed}, which holds units or a second header.")
        del body[0]
    names = unique_names(header or known_names(body, width), width)
    cells = set[str]().union(*body)
    missing = ["", *options.missing, *cells.intersection(MISSING)]
    words = {cell for cell in cells if cell[:1].isalpha() and cell not in missing and not is_numeral(cell)}
    numerals = np.array([cell for cell in cells if options.missing and re.fullmatch(NUMBER, cell)], object)
    gaps = {*missing, *numerals[is_missing(numerals.astype(float), options.missing)]}
    columns = zip(names, *body, strict=True)
    texts = frozenset(name for name, *own in columns if not words.isdisjoint(own) or gaps.issuperset(own))
    starts = [row[0] for row in body if row[0]]
    # A word or two in a column that is otherwise blank can be the heads of totals.
    starts_with_words = 2 * sum(map(bool, map(WORD.match, starts))) > min(len(body), len(starts) + 2)
    totals, unsummed = _totals_among_words(body, words, gaps) if starts_with_words else (_TOTALS, ())
    is_short = len(lines) < SAMPLE_LINES and sum(map(len, lines)) <= _SAMPLE_SIZE
    about = Chunk(
        [],
        names,
        notes=notes,
        decimal_comma=delimiter != "," and has_decimal_comma(cells, delimiter == ";"),
        index=names[:1] if header and not header[0] and header[1] else (),  # As pandas and R save an index.
        unnamed=_unnamed(names, header, body),
        guessed_from_rows=is_short
        and not (plain_header and all(_is_plain_row(cells, width) for cells, _ in everything)),
    )
    return Dialect(
        delimiter,
        names,
        missing,
        texts,
        about,
        list(map(clean_text, header))
        if header and any(name and not is_numeral(name) for name in header)
        else (),
        sum(len(line.encode()) for line in lines[:consumed]),
        escapes_quotes=bool(header and len(rows[top][0]) < width and not header[0]),
        is_aligned=is_aligned,
        is_guessed=True,
        starts_with_words=starts_with_words,
        totals=totals,
        unsummed=unsummed,
        keeps_rows=options.keeps_rows,
    )


def as_head(cell: str) -> str:
    """Spell a first cell as `Dialect.totals` does."""
    return cell.lower().removesuffix(":")


def _plain_header(lines: list[str], options: ReadOptions) -> list[str] | None:
    """Give the first line's cells if, between commas, it names the label and the second line holds numbers.

    The commonest layout is so settled by two lines, which no row that follows them can outvote.
    """
    rows = [cells for cells, _ in _rows(lines[:2], ",", False)]
    if options.header is False or len(rows) < 2 or len(rows[0]) != len(rows[1]) or _COMMENT.match(lines[0]):
        return None
    names, first = rows
    # Only the first name may be blank, as that of a saved index is.
    are_words = not any(map(is_numeral, names)) and set(names[1:]).isdisjoint(MISSING)
    has_numbers = sum(map(is_numeral, first)) > 1
    return names if are_words and has_numbers and names_label(names, [], options.label) else None


def _is_plain_row(cells: list[str], width: int) -> bool:
    """Whether a row could not be taken for a remark or a total, whatever is guessed of the other rows."""
    is_marked = cells[0].startswith("#") or as_head(cells[0]) in _TOTALS
    return len(cells) == width and not is_marked and not set(cells[1:]).issubset(MISSING)


def _totals_among_words(
    body: list[list[str]], words: set[str], gaps: set[str]
) -> tuple[frozenset[str], Sequence[int]]:
    """Find what tells a row of totals from one whose category is "Average": its first cell, and its blank columns.

    Those are the columns that hold words and no gap, or else the last that has no gap.
    """
    rows = [row for row in body if as_head(row[0]) not in _TOTALS] or body
    full = {place: own for place, own in enumerate(zip(*rows, strict=True)) if place and gaps.isdisjoint(own)}
    worded = [place for place, own in full.items() if not words.isdisjoint(own)]
    unsummed = worded or list(full)[-1:]
    heads = frozenset(
        head for head in _TOTALS if worded or "total" in head
    )  # One gap is too little to go by.
    categories = {as_head(row[0]) for row in body if any(row[place] for place in unsummed)}
    return heads - categories, unsummed or range(1, len(body[0]))


def _unnamed(names: list[str], header: list[str] | None, body: list[list[str]]) -> tuple[str, ...]:
    """List the columns that the header leaves blank or, without one, the last columns if most rows do."""
    if header:
        return tuple(name for name, cell in zip(names, header, strict=True) if not cell)
    used = len(names)
    while used and 2 * sum(not row[used - 1] for row in body) > len(body):
        used -= 1
    return tuple(names[used:])


def has_decimal_comma(cells: set[str], is_likely: bool = False) -> bool | None:
    """Tell which mark these cells use for decimals. None if they show neither, or both unless a comma `is_likely`."""
    comma, point = (
        any(map(re.compile(_FRACTION.format(point=f"[{point}]", group=f"[{group}]")).fullmatch, cells))
        for point, group in (",.", ".,")
    )
    return comma if comma != point or (comma and is_likely) else None


def squeezed(text: bytes, delimiter: str) -> bytes:
    """Put one delimiter in the place of each gap between aligned columns."""
    text = b"\n".join(line.strip(b" \t") for line in text.splitlines())
    pieces = re.split(rb'((?<!\S)"(?:[^"\n]|"")*")', text) if b'"' in text else [text]
    pieces[::2] = map(partial(re.compile(_GAPS[delimiter]).sub, delimiter.encode()), pieces[::2])
    return b"".join(pieces)


def _find_delimiter(lines: list[str]) -> tuple[str, bool]:
    """Choose the delimiter, and whether it stands for gaps of any width."""
    lines = ([line for line in lines if not _COMMENT.match(line)] or lines)[:40]

    def fit(delimiter: str, is_aligned: bool = False) -> tuple[bool, int, int]:
        rows = _rows(lines, delimiter, is_aligned)
        width = _usual_width(rows)
        return width > 1, sum(len(cells) == width for cells, _ in rows), width

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=lambda each: (fits[each][0], each != " ", fits[each][1]))
    if best not in _GAPS or not any(re.search(r"^ |  |\t\t| $", line.rstrip("\r\n")) for line in lines):
        return best, False
    aligned = {delimiter: fit(delimiter, True) for delimiter in _GAPS}
    gap = max(aligned, key=lambda each: aligned[each][:2])
    # On a tie, a space was splitting the padding too, and a tab may have split too little.
    wins = aligned[gap] > fits[best] if best == "\t" else aligned[gap][:2] >= fits[best][:2]
    return (gap, True) if wins else (best, False)


def _find_header(rows: list[_Row], width: int, options: ReadOptions) -> tuple[int, list[str] | None]:
    """Find the first row that is no title, and its cells if it is the header."""
    filled = [sum(map(bool, cells)) for cells, _ in rows]
    usual = sorted(filled)[len(filled) // 2]
    fitting = [index for index, (cells, _) in enumerate(rows) if len(cells) == width]
    top = next(index for index in fitting if 2 * filled[index] > usual or index == fitting[-1])
    first, *body = (rows[index][0] for index in fitting if index >= top)
    if options.header is False:
        return top, None
    if body and names_label(body[0], body[1:], options.label) and is_units(body[0], body[1:]):
        # The first row was a title, or named groups of columns.
        return fitting[fitting.index(top) + 1], body[0]
    if is_header(first, body, options.label):
        return top, first
    if top and len(short := rows[top - 1][0]) == width - 1 > 1:
        # Either each row ends in a delimiter, or it starts with its name, as R writes it.
        body = [first, *body]
        header = ["", *short] if any(cells[-1] for cells in body) else [*short, ""]
        is_sound = header[0] or len({cells[0] for cells in body}) == len(body)
        if is_sound and (options.header or is_header(header, body, options.label)):
            return top - 1, header
    return top, first if options.header else None


def _first_lines(text: bytes) -> list[str]:
    """List the lines that the layout is guessed from. Of very long ones, a dozen will do."""
    lines = list(islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), SAMPLE_LINES))
    if not any(line.strip() for line in lines):
        raise InputError("The file is empty.")
    if "\0" in lines[0]:
        raise InputError(
            "This is not a text file. If it is UTF-16 without a byte-order mark, give --encoding."
        )
    return lines[: max(12, bisect(list(accumulate(map(len, lines))), _SAMPLE_SIZE) + 1)]


def _rows(lines: list[str], delimiter: str, is_aligned: bool) -> list[_Row]:
    """List the rows that are not blank."""
    lines = [squeezed(line.encode(), delimiter).decode() for line in lines] if is_aligned else lines
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "), list[_Row]()
    with suppress(csv.Error):  # The wrong delimiter makes a whole line one overlong field.
        rows.extend((list(map(str.strip, cells)), reader.line_num) for cells in reader)
    return [row for row in rows if any(row[0])]


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(cells) for cells, _ in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)
