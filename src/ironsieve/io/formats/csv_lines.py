"""Find the lines and rows of delimited text. Arrow does not tell where they are."""

import numpy as np

from ironsieve.counting.compiled import kernel

_PIECE = 2**18
_QUOTE, _RETURN, _NEWLINE = b'"\r\n'


def find_rows(text: bytes, delimiter: str, is_quoted: bool) -> tuple[np.ndarray, np.ndarray]:
    """Find where each row starts and the last whole one ends, and how many cells each has. An empty line is no row."""
    ends, cells = _row_ends(np.frombuffer(text, np.uint8), ord(delimiter), _QUOTE if is_quoted else -1).T
    is_row = np.diff(ends) > 1
    return np.append(ends[:-1][is_row], ends[-1]), cells[1:][is_row]


@kernel
def _row_ends(text: np.ndarray, delimiter: int, quote: int) -> np.ndarray:
    """List the line ends outside quotes. Counting quotes would not do, since the one in 5" opens nothing."""
    rows, cells = [(0, 0)], 1
    is_quoted, may_open = False, True
    for place, character in enumerate(text):
        if character == quote and (is_quoted or may_open):
            is_quoted, may_open = not is_quoted, True  # Two quotes in a row stand for one.
        elif not is_quoted and (character == _NEWLINE or character == _RETURN):  # noqa: SIM109  A tuple is slower.
            rows.append((place + 1, cells))
            cells, may_open = 1, True
        else:
            may_open = not is_quoted and character == delimiter
            cells += may_open
    return np.array(rows)


def count_lines(text: bytes) -> int:
    """Count the line ends, in pieces that stay in the processor's cache."""
    characters, end = np.frombuffer(text, np.uint8), ord(_line_end(text))
    return sum(
        int(np.count_nonzero(characters[at : at + _PIECE] == end)) for at in range(0, len(text), _PIECE)
    )


def whole_lines(text: bytes) -> int:
    """Find how many bytes at the start are whole lines."""
    return text.rfind(_line_end(text)) + 1


def _line_end(text: bytes) -> bytes:
    return b"\n" if b"\n" in text else b"\r"
