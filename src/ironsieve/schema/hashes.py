"""Hash values alike in every container, and count distinct hashes over chunks in bounded memory."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import starmap

import numpy as np
import pyarrow as pa

from ironsieve.counting.compiled import helper, kernel, read_only
from ironsieve.counting.factors import Factor
from ironsieve.counting.runs import merged_runs, runs
from ironsieve.io.arrow import from_texts
from ironsieve.io.frames import fits_float
from ironsieve.parallel.chunks import Chunks

HASHES_PER_PASS = 2**21


@helper
def scrambled(bits: np.uint64) -> np.uint64:
    """Mix 64 bits one to one. It leaves 0 as it is."""
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(29))


@helper
def number_bits(number: float) -> np.uint64:
    """Give equal numbers equal bits. Zero gives 0, so that a sparse matrix need not spell its zeros out."""
    return np.float64(number + 0.0).view(np.uint64) if number == number else np.uint64(1)


def stand_ins(column: np.ndarray | Factor) -> np.ndarray:
    """Give each row a float that stands for its value: the number itself, or a hash of its text."""
    if not isinstance(column, Factor):
        return np.ascontiguousarray(column, np.float64)
    values = column.values
    if not fits_float(values):
        listed = values.tolist()
        hashes = (text_hashes(from_texts(list(map(str, listed)))) >> np.uint64(2)).view(np.float64)
        is_exact = [
            not isinstance(each, str) and (isinstance(each, float) or abs(each) <= 2**53) for each in listed
        ]
        values = np.where(is_exact, values, hashes) if any(is_exact) else hashes
    return np.append(values.astype(np.float64), np.nan)[column.partition.codes]


def value_hashes(column: np.ndarray | Factor) -> np.ndarray:
    """Hash each row's value."""
    return _number_hashes(read_only(stand_ins(column)))


def text_hashes(texts: pa.Array) -> np.ndarray:
    """Hash each text of an Arrow array."""
    _, offsets, characters = (texts := texts.cast(pa.large_string())).buffers()
    starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return _text_hashes(read_only(np.frombuffer(characters or b"", np.uint8)), read_only(starts))


@kernel
def _number_hashes(numbers: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(numbers), np.uint64)
    for row in range(len(numbers)):
        hashes[row] = scrambled(number_bits(numbers[row]))
    return hashes


@kernel
def _text_hashes(characters: np.ndarray, starts: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for text in range(len(hashes)):
        state = np.uint64(2)
        for character in characters[starts[text] : starts[text + 1]]:
            state = scrambled(state + np.uint64(character) + np.uint64(1))
        hashes[text] = state
    return hashes


def tallies(hashes: Chunks[np.ndarray], doing: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield sorted distinct hashes and the rows of each, one range at a time. Equal upper halves come together."""
    return starmap(merged_runs, _by_range(hashes, doing))


def count_distinct(hashes: Chunks[np.ndarray], doing: str) -> int:
    """Count the distinct hashes."""
    ranges = (np.sort(own) for own, _ in _by_range(hashes, doing) if len(own))
    return sum(1 + int(np.count_nonzero(own[1:] != own[:-1])) for own in ranges)


def _by_range(hashes: Chunks[np.ndarray], doing: str) -> Iterator[Iterable[np.ndarray]]:
    """Yield the distinct hashes of each chunk end to end, and their rows, for one range of hashes at a time."""
    chunks = hashes.map(lambda own: runs(np.sort(own))).stored(doing)
    ranges = chunks.map(lambda own: len(own[0])).reduce(int.__add__, doing) // HASHES_PER_PASS + 1
    for number in range(ranges):
        low, high = (2**32 * end // ranges << 32 for end in (number, number + 1))
        shares = chunks.map(partial(_between, np.uint64(low), np.uint64(high - 1))).listed(doing)
        yield map(np.concatenate, zip(*shares, strict=True))


def _between(
    low: np.uint64, high: np.uint64, tally: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    inside = slice(tally[0].searchsorted(low), tally[0].searchsorted(high, "right"))
    return tally[0][inside].copy(), tally[1][inside].copy()
