"""Hash values alike in every container, and count distinct hashes over chunks in bounded memory."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.compiled import helper, kernel, read_only
from ironsieve.counting.factors import Factor
from ironsieve.counting.runs import merged_runs, runs
from ironsieve.io.arrow import from_texts
from ironsieve.io.frames import fits_float
from ironsieve.parallel.chunks import Chunks

HASHES_PER_PASS = 2**21

Tally = tuple[np.ndarray, np.ndarray]
"""Sorted distinct hashes, and the rows that have each."""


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
        is_all_text = set(map(type, listed)) == {str}
        texts = from_texts(listed if is_all_text else list(map(str, listed)))
        hashes = (text_hashes(texts) >> np.uint64(2)).view(np.float64)
        values = hashes if is_all_text else np.where(list(map(_is_exact_as_float, listed)), values, hashes)
    return np.append(values.astype(np.float64), np.nan)[column.partition.codes]


def _is_exact_as_float(value: Any) -> bool:
    return not isinstance(value, str) and (isinstance(value, float) or abs(value) <= 2**53)


def value_hashes(column: np.ndarray | Factor) -> np.ndarray:
    """Hash each row's value."""
    return _number_hashes(read_only(stand_ins(column)))


def text_hashes(texts: Any) -> np.ndarray:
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


def tallies(hashes: Chunks[np.ndarray], doing: str) -> Iterator[Tally]:
    """Count each hash's rows, one range of hashes at a time. Hashes with the same upper half come together."""
    for shares in _by_range(hashes.map(lambda own: runs(np.sort(own))), doing):
        distinct, counts = map(np.concatenate, zip(*shares, strict=True))
        yield merged_runs(distinct, counts)


def count_distinct(hashes: Chunks[np.ndarray], doing: str) -> int:
    """Count the distinct hashes."""
    ranges = _by_range(hashes.map(lambda own: (_distinct(own),)), doing)
    return sum(
        len(own[0][0] if len(own) == 1 else _distinct(np.concatenate([each for (each,) in own])))
        for own in ranges
    )


def _distinct(hashes: np.ndarray) -> np.ndarray:
    ordered = np.sort(hashes)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def _by_range(chunks: Chunks[Any], doing: str) -> Iterator[list[Any]]:
    """Yield each chunk's share of one range after another. A chunk is sorted hashes, and any arrays beside them."""
    chunks = chunks.stored(doing)
    ranges = chunks.map(lambda own: len(own[0])).reduce(int.__add__, doing) // HASHES_PER_PASS + 1
    for number in range(ranges):
        low, high = (2**32 * end // ranges << 32 for end in (number, number + 1))
        yield chunks.map(partial(_between, np.uint64(low), np.uint64(high - 1))).listed(doing)


def _between(low: np.uint64, high: np.uint64, arrays: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    inside = slice(arrays[0].searchsorted(low), arrays[0].searchsorted(high, "right"))
    return tuple(array[inside].copy() for array in arrays)
