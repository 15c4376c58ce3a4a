"""Work out from its first lines how a delimited file is laid out."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from ironsieve.errors import InputError
from ironsieve.io.chunk import MISSING, NUMBER, ReadOptions
from ironsieve.io.cleaning import unique_names
from ironsieve.io.formats.headers import is_header, is_numeral, is_units, names_label
from ironsieve.io.formats.known_headers import known_names
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long
from ironsieve.io.missing import is_missing

SAMPLE_LINES = 100
_DELIMITERS = "\t;,| "  # By preference: where tabs or semicolons fit, commas are decimal ones.
RULER = r"[-=+|:,;\s]*(--|==)[-=+|:,;\s]*"
TOTAL = r"(?i:\s*((grand |sub)?totals?|sum|mean|average):?\s*)"
_GAPS = {" ": rb"[ \t]+", "\t": rb"[ \t]{2,}|\t"}  # If values hold single spaces, wider gaps split them.
_COMMENT = re.compile(r"#+ +(?![ ,;|\t]|of )")  # "#" and "# of bytes" are names.
WORD = re.compile(r"[^\W\d]|#")
_FRACTION = r"-?(\d+{point}(\d\d?|\d{{4,}})|(0|\d{{4,}}|\d+({group}\d{{3}})+){point}\d+)"


@dataclass(frozen=True)
class Dialect:
    """How a delimited file is laid out."""

    delimiter: str
    names: list[str]
    missing: list[str]
    """The words that the parser takes for no value among numbers. Others only take a slower path."""
    texts: frozenset[str] = frozenset()
    """The columns that are not worth trying as numbers."""
    header: list[str] | None = None
    """As it is written, since joined files repeat it."""
    notes: tuple[str, ...] = ()
    """What was skipped at the top."""
    start: int = 0
    """The offset in bytes of the first row of data."""
    quoted: bool = True
    decimal_comma: bool | None = False
    """None if a comma in a number could mark decimals or thousands."""
    is_short: bool = False
    """Whether appended rows would take part in a guess that could change how the present ones are read."""
    is_aligned: bool = False
    """Whether columns are split by gaps of any width, which `squeezed` turns into the delimiter."""
    is_guessed: bool = False
    """Whether no specification says what the lines are, so that some may be comments or footers."""
    starts_with_words: bool = False
    """Whether most of the first column's values are words."""
    unsummed: tuple[int, ...] = ()
    """The columns that a row of totals would leave blank, although the other rows fill them."""
    categories: frozenset[str] = frozenset()
    """The first cells of rows that fill those columns, and so are data even if they say "Average"."""
    unnamed: tuple[str, ...] = ()
    """The columns that may only come of spare delimiters."""
    escapes_quotes: bool = False
    """Whether a quote inside quotes follows a backslash, as in R's write.table."""
    keeps_rows: bool = False
    """As in `ReadOptions`."""

    @property
    def has_index(self) -> bool:
        """Whether the first column has no name and the second has one, as pandas and R save an index."""
        return bool(self.header and not self.header[0] and self.header[1])


def find_dialect(text: bytes, options: ReadOptions, delimiter: str | None = None) -> Dialect:
    """Work out a file's layout from its first lines, so that rows appended later cannot change it."""
    lines = _first_lines(text)
    if not any(line.strip() for line in lines):
        raise InputError("The file is empty.")
    if "\0" in lines[0]:
        raise InputError(
            "This is not a text file. If it is UTF-16 without a byte-order mark, give --encoding."
        )
    is_aligned, plain_header = False, _plain_header(lines, options) if delimiter in (None, ",") else None
    delimiter = "," if plain_header else delimiter
    if not delimiter:
        delimiter, is_aligned = _find_delimiter(lines)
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
    if header and re.fullmatch(RULER, "".join(lines[consumed : consumed + 1])):
        consumed += 1
    body = [cells for cells, end in rows if len(cells) == width and end > consumed]
    titles = sum(end < rows[top][1] for _, end in everything) if header else 0
    notes = [f"Skipped {titles} line(s) above the header."] * bool(titles)
    if header and body and not options.keeps_rows and is_units(body[0], body[1:]):
        consumed = next(end for cells, end in rows if cells is body[0])
        notes.append(f"Skipped line {consumed}, which holds units or a second header.")
        del body[0]
    names = unique_names(header or known_names(body, width), width)
    cells = set[str]().union(*body)
    missing = ["", *options.missing, *cells.intersection(MISSING)]
    words = {cell for cell in cells if cell[:1].isalpha() and cell not in missing and not is_numeral(cell)}
    gaps = set(missing)
    if options.missing:
        numerals = np.array([cell for cell in cells if re.fullmatch(NUMBER, cell)], object)
        gaps.update(numerals[is_missing(numerals.astype(float), options.missing)])
    starts = [row[0] for row in body if row[0]]
    # A word or two in a column that is otherwise blank can be the heads of totals.
    starts_with_words = 2 * sum(map(bool, map(WORD.match, starts))) > min(len(body), len(starts) + 2)
    unsummed = _unsummed(body, words, gaps) if starts_with_words else ()
    return Dialect(
        delimiter,
        names,
        missing,
        frozenset(
            name
            for name, *own in zip(names, *body, strict=True)
            if not words.isdisjoint(own) or gaps.issuperset(own)
        ),
        header,
        tuple(notes),
        sum(len(line.encode()) for line in lines[:consumed]),
        decimal_comma=delimiter != "," and has_decimal_comma(cells, delimiter == ";"),
        is_short=len(lines) < SAMPLE_LINES
        and sum(map(len, lines)) <= 2**18
        and not (plain_header and all(_is_plain_row(cells, width) for cells, _ in everything)),
        is_aligned=is_aligned,
        is_guessed=True,
        starts_with_words=starts_with_words,
        unsummed=unsummed,
        categories=frozenset(row[0] for row in body if any(row[each] for each in unsummed)),
        unnamed=_unnamed(names, header, body),
        escapes_quotes=bool(header and len(rows[top][0]) < width and not header[0]),
        keeps_rows=options.keeps_rows,
    )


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
    is_marked = cells[0].startswith("#") or re.fullmatch(TOTAL, cells[0])
    return len(cells) == width and not is_marked and not set(cells[1:]).issubset(MISSING)


def _unsummed(body: list[list[str]], words: set[str], gaps: set[str]) -> tuple[int, ...]:
    """List the columns after the first that hold words and no gap, or else the last column that has no gap."""
    rows = [row for row in body if not re.fullmatch(TOTAL, row[0])] or body
    full = {place: own for place, own in enumerate(zip(*rows, strict=True)) if place and gaps.isdisjoint(own)}
    return tuple(place for place, own in full.items() if not words.isdisjoint(own)) or tuple(full)[-1:]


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


def _find_header(
    rows: list[tuple[list[str], int]], width: int, options: ReadOptions
) -> tuple[int, list[str] | None]:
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
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    size = 0
    lines: list[str] = []
    for line in islice(iter(lambda: stream.readline(MOST_LINE_BYTES), ""), SAMPLE_LINES):
        if len(line) == MOST_LINE_BYTES:
            raise line_too_long(len(lines) + 1)
        lines.append(line)
        if (size := size + len(line)) > 2**18 and len(lines) >= 12:
            break
    return lines


def _rows(lines: list[str], delimiter: str, is_aligned: bool) -> list[tuple[list[str], int]]:
    """List each row that is not blank, and the number of lines up to its end."""
    if is_aligned:
        lines = [squeezed(line.encode(), delimiter).decode() for line in lines]
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "), []
    try:
        for cells in reader:
            if any(trimmed := list(map(str.strip, cells))):
                rows.append((trimmed, reader.line_num))
    except csv.Error:
        pass  # The wrong delimiter makes a whole line one overlong field.
    return rows


def _usual_width(rows: list[tuple[list[str], int]]) -> int:
    widths = Counter(len(cells) for cells, _ in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)
