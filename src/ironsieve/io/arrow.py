"""Arrow arrays to and from NumPy and Python. pyarrow's own conversions import pandas, which takes longer
than reading most files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Task = TypeVar("Task")
Result = TypeVar("Result")

_THREADED_ROWS = 50_000


def to_numbers(array: Any) -> tuple[np.ndarray, np.ndarray]:
    """The values, and which of them are missing (a single False if none is)."""
    array = whole(array)
    array = array.cast(pa.uint8()) if pa.types.is_boolean(array.type) else array
    kind = "f" if pa.types.is_floating(array.type) else "i" if pa.types.is_signed_integer(array.type) else "u"
    dtype = np.dtype(f"{kind}{array.type.byte_width}")
    numbers = np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)
    return numbers, to_numbers(array.is_null())[0].view(bool) if array.null_count else np.zeros(1, bool)


def to_dictionary(array: Any) -> tuple[np.ndarray, list[Any]]:
    """Positions in a list of values, with -1 for missing."""
    codes, values = to_codes(array)
    return codes, values.to_pylist()


def to_codes(array: Any) -> tuple[np.ndarray, Any]:
    """As `to_dictionary`, with the values left in Arrow."""
    encoded = whole(array if pa.types.is_dictionary(array.type) else array.dictionary_encode())
    codes, missing = to_numbers(encoded.indices.cast(pa.int32()))
    return np.where(missing, -1, codes) if missing.any() else codes, encoded.dictionary


def from_codes(codes: np.ndarray, values: Any) -> Any:
    return values.take(from_numbers(codes, codes < 0))


def from_numbers(numbers: np.ndarray, missing: np.ndarray | None = None) -> Any:
    if numbers.dtype == bool:
        return from_numbers(numbers.view(np.uint8), missing).cast(pa.bool_())
    buffers = [_validity(missing), pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def from_texts(texts: Sequence[str | None]) -> Any:
    encoded = [(text or "").encode() for text in texts]
    offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    missing = np.array([text is None for text in texts], bool)
    buffers = [_validity(missing), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def is_text(array: Any) -> bool:
    return pa.types.is_string(array.type) or pa.types.is_large_string(array.type)


def is_number(array: Any) -> bool:
    return pa.types.is_integer(array.type) or pa.types.is_floating(array.type)


def to_mask(booleans: Any) -> np.ndarray:
    """Missing counts as False."""
    values, missing = to_numbers(booleans)
    return values.view(bool) & ~missing


def matches(texts: Any, pattern: str) -> np.ndarray:
    """Which texts match a regular expression as a whole."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def is_among(texts: Any, choices: Sequence[str]) -> np.ndarray:
    return to_mask(pc.is_in(texts, from_texts(choices).cast(texts.type)))


def blanked(array: Any, missing: np.ndarray) -> Any:
    return array.take(from_numbers(np.arange(len(array)), missing)) if missing.any() else array


def decoded(array: Any) -> Any:
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array


def packed(array: Any) -> Any:
    """The same values in less space: integers narrow, and text as a dictionary."""
    if is_text(array):
        return whole(array.dictionary_encode())
    if array.type != pa.int64() or array.null_count == len(array):
        return array
    narrowed, gaps = [], []
    for numbers, missing in (to_numbers(chunk) for chunk in chunks(array) if len(chunk)):
        size = max(-int(numbers.min()), int(numbers.max()))
        kind = next((kind for kind in (np.int8, np.int16, np.int32) if size <= np.iinfo(kind).max), np.int64)
        narrowed.append(numbers.astype(kind, copy=False))
        gaps.append(np.broadcast_to(missing, numbers.shape))
    return from_numbers(np.concatenate(narrowed), np.concatenate(gaps) if array.null_count else None)


def in_threads(function: Callable[[Task], Result], tasks: Sequence[Task], rows: int) -> list[Result]:
    """As many as Arrow itself uses, if the table is long. Of several errors, the first task's is raised."""
    if rows < _THREADED_ROWS:
        return list(map(function, tasks))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(function, tasks))


def whole(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def chunks(array: Any) -> list[Any]:
    return array.chunks if isinstance(array, pa.ChunkedArray) else [array]


def _validity(missing: np.ndarray | None) -> Any:
    return (
        None
        if missing is None or not missing.any()
        else pa.py_buffer(np.packbits(~missing, bitorder="little"))
    )
