"""Find where the rows of delimited text end, and the line that an error is about.

Arrow counts rows, which blank lines and quoted line breaks shift.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import compress, islice

import numpy as np

from ironsieve.counting.compiled import kernel
from ironsieve.errors import InputError
from ironsieve.io.cleaning import clean_text
from ironsieve.io.formats.dialect import Dialect
from ironsieve.io.formats.footers import FOOTER, NFDUMP_SUMMARY, kind_of_filler, kind_of_misfit
from ironsieve.io.formats.headers import is_numeral
from ironsieve.io.limits import MOST_LINE_BYTES, line_too_long

_PIECE = 2**18
_QUOTE = ord('"')
_QUOTED = rb'"[^"]*(?:""[^"]*)*(?:"|\Z)'


def count_lines(text: bytes) -> int:
    """Count the line ends, in pieces that stay in the processor's cache."""
    characters, end = np.frombuffer(text, np.uint8), ord(_line_end(text))
    return sum(
        int(np.count_nonzero(characters[at : at + _PIECE] == end)) for at in range(0, len(text), _PIECE)
    )


def whole_lines(text: bytes) -> int:
    """Find how many bytes at the start are whole lines."""
    return text.rfind(_line_end(text)) + 1


def whole_rows(dialect: Dialect, text: bytes) -> int:
    """Find how many bytes at the start are whole rows, which may have line breaks between quotes."""
    if b'"' in text:
        end = _last_row_end(np.frombuffer(text, np.uint8), ord(dialect.delimiter), ord(_line_end(text)))
    else:
        end = whole_lines(text)
    # The three lines of nfdump's summary are only recognised together.
    summaries = NFDUMP_SUMMARY.finditer(text, max(0, end - 200), end)
    return next((summary.start() for summary in summaries if summary.end() == end), end)


@kernel
def _last_row_end(text: np.ndarray, delimiter: int, line_end: int) -> int:
    """Find the last line end outside quotes. Counting them would not do, since the one in 5" opens nothing."""
    end = 0
    is_quoted = False
    may_open = True
    for place, character in enumerate(text):
        if character == _QUOTE and (is_quoted or may_open):
            is_quoted = not is_quoted
            may_open = True  # Two quotes in a row stand for one.
        elif not is_quoted:
            may_open = character in (delimiter, line_end)
            end = place + 1 if character == line_end else end
    return end


def line_of_row(text: bytes, first_line: int, dialect: Dialect, row: int) -> int:
    return first_line + count_lines(text[: next(islice(_records(text, dialect), row, None)).start()])


def without_misfits(text: bytes, first_line: int, dialect: Dialect, skipped: Counter[str]) -> bytes:
    """Blank and count the lines that do not fill the columns. Those that may be damaged rows are refused."""
    text, summaries = NFDUMP_SUMMARY.subn(_only_line_ends, text)
    skipped[FOOTER] += 3 * summaries
    quoted, delimiter = _quoted_fields(dialect), dialect.delimiter.encode()

    def is_misfit(record: re.Match[bytes]) -> bool:
        if len(record[0]) >= MOST_LINE_BYTES:
            raise line_too_long(first_line + count_lines(text[: record.start()]))
        bare = quoted.sub(b"", record[0]) if dialect.quoted and b'"' in record[0] else record[0]
        return bare.count(delimiter) + 1 != len(dialect.names)

    misfits = filter(is_misfit, _records(text, dialect))
    return _without(misfits, kind_of_misfit, text, first_line, dialect, skipped)


def without_fillers(
    suspects: np.ndarray, text: bytes, first_line: int, dialect: Dialect, skipped: Counter[str]
) -> bytes:
    """Blank and count those of the suspect rows that are no data."""
    records = compress(_records(text, dialect), np.trim_zeros(suspects, "b").tolist())
    return _without(records, kind_of_filler, text, first_line, dialect, skipped)


def _without(
    records: Iterable[re.Match[bytes]],
    kind_of: Callable[[str, list[str], Dialect], str | None],
    text: bytes,
    first_line: int,
    dialect: Dialect,
    skipped: Counter[str],
) -> bytes:
    """Blank the records that have a kind. Their line ends stay, so that later lines keep their numbers."""
    delimiter = re.escape(dialect.delimiter)
    cell = re.compile(rf"{delimiter}((?:{_QUOTED.decode() * dialect.quoted})?[^{delimiter}]*)")

    @cache  # A spreadsheet can end in a million blank rows.
    def judged(written: bytes) -> str | None:
        line = written.decode().lstrip("\ufeff")
        return kind_of(line, list(map(clean_text, cell.findall(dialect.delimiter + line))), dialect)

    kept, end = [], 0
    for record in records:
        try:
            kind = judged(record[0])
        except InputError as error:
            raise InputError(f"Line {first_line + count_lines(text[: record.start()]):,} {error}") from None
        if kind:
            skipped[kind] += 1
            kept += [text[end : record.start()], _only_line_ends(record)]
            end = record.end()
    return b"".join([*kept, text[end:]])


def _only_line_ends(found: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\r\n]+", b"", found[0])


def check_quotes(text: bytes, first_line: int, dialect: Dialect, rows: int) -> None:
    """Refuse a stray quote, after which Arrow takes rows for one value. It found so many `rows` in the text."""
    if not (dialect.quoted and b'"' in text):
        return
    line_end = _line_end(text)
    last_line = text[text.rfind(line_end, 0, -1) + 1 :]
    if rows >= count_lines(text) + (not text.endswith(line_end)) and not last_line.count(b'"') % 2:
        return
    for field in _quoted_fields(dialect).finditer(text):
        is_stray = field[0].count(b'"') % 2 == 1
        if line_end in field[0] and not is_stray:
            start, end = text.rfind(line_end, 0, field.start()) + 1, text.find(line_end, field.end())
            lines = text[start : end if end > 0 else None].decode().split(line_end.decode())
            is_stray = text[field.end() : field.end() + 1].isalnum() or _are_rows(lines, dialect)
        if is_stray:
            line = first_line + count_lines(text[: field.start()])
            raise InputError(f"Line {line:,} opens a quote that is not closed in that row.")


def _are_rows(lines: list[str], dialect: Dialect) -> bool:
    """Whether the lines that one quoted value touches would be rows of the table without the quotes."""
    rows = [cells for line in lines if len(cells := line.split(dialect.delimiter)) == len(dialect.names)]
    numeric = [place for place, name in enumerate(dialect.names) if name not in dialect.texts]
    rows = [
        cells for cells in rows if not numeric or any(is_numeral(cells[each].strip()) for each in numeric)
    ]
    return len(rows) > max(0.75 * len(lines), 1 if numeric else 3)


def _line_end(text: bytes) -> bytes:
    return b"\n" if b"\n" in text else b"\r"


def _quoted_fields(dialect: Dialect) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![^%b\r\n])%b" % (dialect.delimiter.encode(), _QUOTED))


def _records(text: bytes, dialect: Dialect) -> Iterator[re.Match[bytes]]:
    """Find each line that is not empty, with the lines that its quoted values run on to."""
    is_quoted = dialect.quoted and b'"' in text
    return re.finditer(
        rb'(?:[^"\r\n]+|%b|")+' % _quoted_fields(dialect).pattern if is_quoted else rb"[^\r\n]+", text
    )
