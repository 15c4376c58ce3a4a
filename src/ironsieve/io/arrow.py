"""Arrow arrays to and from NumPy and Python. pyarrow's own conversions import pandas, which takes longer
than reading most files."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ArrowColumn: TypeAlias = pa.Array | pa.ChunkedArray
"""An Arrow array, whole or in pieces."""


_FEW_TEXTS = 400
_SHORT_TEXT = 100
_ARROW_TYPES = {
    dtype: pa.from_numpy_dtype(dtype) for dtype in map(np.dtype, "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split())
}
_NUMBERS = {kind.id: dtype for dtype, kind in _ARROW_TYPES.items()}
_FLOAT16 = pa.float16().id


def to_numbers(array: ArrowColumn) -> tuple[np.ndarray, np.ndarray]:
    """Return the values, and which of them are missing (a single False if none is)."""
    array = whole(array)
    validity, values = array.buffers()
    missing = _bits(validity, array) == 0 if array.null_count else np.zeros(1, bool)
    if (dtype := _NUMBERS.get(array.type.id)) is None:
        if pa.types.is_boolean(array.type):
            return _bits(values, array), missing
        dtype = np.dtype(f"u{array.type.byte_width}")
    return np.frombuffer(values or b"", dtype, len(array), array.offset * dtype.itemsize), missing


def _bits(buffer: pa.Buffer | None, array: pa.Array) -> np.ndarray:
    octets = np.frombuffer(buffer or b"", np.uint8)[array.offset // 8 :]
    return np.unpackbits(octets, count=array.offset % 8 + len(array), bitorder="little")[array.offset % 8 :]


def to_floats(array: ArrowColumn) -> np.ndarray:
    """Convert numbers to float64, with NaN for missing."""
    if array.null_count == len(array):
        return np.full(len(array), np.nan)
    numbers, missing = to_numbers(array)
    numbers = numbers.astype(np.float64, copy=False)
    return np.where(missing, np.nan, numbers) if array.null_count else numbers


def to_dictionary(array: ArrowColumn) -> tuple[np.ndarray, list[Any]]:
    """Return positions in a list of values, with -1 for missing, and that list."""
    codes, values = to_codes(array)
    return codes, values.to_pylist()


def to_codes(array: ArrowColumn) -> tuple[np.ndarray, pa.Array]:
    """As `to_dictionary`, with the values left in Arrow."""
    encoded = whole(array if pa.types.is_dictionary(array.type) else array.dictionary_encode())
    codes, missing = to_numbers(encoded.indices.cast(pa.int32()))
    return np.where(missing, -1, codes) if missing.any() else codes, encoded.dictionary


def from_codes(codes: np.ndarray, values: pa.Array) -> pa.Array:
    return values.take(from_numbers(codes, codes < 0))


def from_numbers(numbers: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
    is_bool = numbers.dtype == bool
    values = np.packbits(numbers, bitorder="little") if is_bool else np.ascontiguousarray(numbers)
    kind = pa.bool_() if is_bool else _ARROW_TYPES[numbers.dtype]
    return pa.Array.from_buffers(kind, len(numbers), [_validity(missing), pa.py_buffer(values)])


def from_texts(texts: Sequence[str | None]) -> pa.Array:
    """Make an Arrow array of texts."""
    missing = None
    try:
        joined = "".join(cast(Any, texts))
    except TypeError:
        missing = np.array([text is None for text in texts], bool)
        joined = "".join(texts := [text or "" for text in texts])
    sizes = map(len, cast(Any, texts) if joined.isascii() else map(str.encode, cast(Any, texts)))
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(sizes, np.int64, len(texts)), out=offsets[1:])
    buffers = [_validity(missing), pa.py_buffer(offsets), pa.py_buffer(joined.encode())]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def from_spans(text: bytes, edges: Sequence[int] | np.ndarray) -> pa.Array:
    """Make an Arrow array of the bytes between each two of these offsets."""
    buffers = [None, pa.py_buffer(np.array(edges, np.int64)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)


def is_text(array: ArrowColumn) -> bool:
    return pa.types.is_string(array.type) or pa.types.is_large_string(array.type)


def is_number(array: ArrowColumn) -> bool:
    return array.type.id in _NUMBERS


def to_mask(booleans: ArrowColumn) -> np.ndarray:
    """Convert booleans to NumPy, with missing as False."""
    values, missing = to_numbers(booleans)
    return values.view(bool) & ~missing


def matches(texts: ArrowColumn, pattern: str) -> np.ndarray:
    """Tell which texts match a regular expression as a whole. It must mean the same to Python and to RE2."""
    if len(texts) <= _FEW_TEXTS and is_text(texts):
        # Arrow compiles the pattern anew in each call. Python does not, but long texts could keep it busy.
        listed = texts.to_pylist()
        if max(map(len, filter(None, listed)), default=0) <= _SHORT_TEXT:
            match = re.compile(pattern, re.ASCII).fullmatch
            return np.array([text is not None and match(text) is not None for text in listed], bool)
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def captured(texts: ArrowColumn, pattern: str) -> dict[str, ArrowColumn]:
    """Match texts as a whole, and return each named group. It is null where the text does not match."""
    found = pc.extract_regex(texts, f"^(?:{pattern})$")
    return dict(zip(found.type.names, found.flatten(), strict=True))


def is_among(texts: ArrowColumn, choices: Sequence[str | None]) -> np.ndarray:
    if len(texts) <= _FEW_TEXTS:
        return np.array([text in choices for text in texts.to_pylist()], bool)
    return to_mask(pc.is_in(texts, from_texts(choices).cast(texts.type)))


def blanked(array: ArrowColumn, missing: np.ndarray) -> ArrowColumn:
    return array.take(from_numbers(np.arange(len(array)), missing)) if missing.any() else array


def decoded(array: ArrowColumn) -> ArrowColumn:
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array


def narrowed(array: ArrowColumn) -> pa.Array:
    """Join an array's pieces, with integers in the fewest bytes that hold them."""
    if array.type != pa.int64() or array.null_count == len(array):
        return whole(array)
    numbers, missing = to_numbers(array)
    size = max(-int(numbers.min()), int(numbers.max()) + 1)
    return from_numbers(numbers.astype(np.min_scalar_type(-min(size, 2**63)), copy=False), missing)


def plain(array: ArrowColumn) -> ArrowColumn:
    """Convert the rarer Arrow types to numbers, dates or text that mean the same."""
    kind = array.type
    if kind.id in _NUMBERS and kind.id != _FLOAT16:
        return array
    if isinstance(kind, pa.BaseExtensionType):
        return plain(whole(array).storage)
    if pa.types.is_dictionary(kind):
        array = whole(array)
        values = plain(array.dictionary)
        if pa.types.is_nested(values.type):  # Such as the intervals of pandas.cut.
            values = from_texts(list(map(str, values.to_pylist())))
        return pa.DictionaryArray.from_arrays(array.indices, values)
    if pa.types.is_decimal(kind) or pa.types.is_string_view(kind):
        return array.cast(pa.large_string())
    if "binary" in str(kind) and not pa.types.is_nested(kind):
        codes, values = to_dictionary(array.cast(pa.large_binary()))
        return from_codes(codes, from_texts([value.decode(errors="backslashreplace") for value in values]))
    return array.cast(pa.float32()) if pa.types.is_float16(kind) else array


def concatenated(arrays: Sequence[ArrowColumn]) -> ArrowColumn:
    """Join arrays in a type that holds all their values exactly, or else as text."""
    if len(arrays) == 1:
        return arrays[0]
    try:
        kind = common_type(
            {array.type for array in arrays if array.null_count < len(array)} or {arrays[0].type}
        )
        return pa.chunked_array([as_type(array, kind) for array in arrays], kind)
    except pa.ArrowException:
        arrays = [array.cast(pa.int8()) if array.type == pa.bool_() else array for array in arrays]
        return pa.chunked_array([as_type(array, pa.large_string()) for array in arrays])


def common_type(kinds: Iterable[pa.DataType]) -> pa.DataType:
    """Find the type that Arrow promotes these to. Raises an ArrowException if there is none."""
    kinds = set(kinds)
    wider = {pa.bool_(): pa.int8(), pa.date32(): pa.timestamp("s")} if len(kinds) > 1 else {}
    schemas = [pa.schema([("", wider.get(kind, kind))]) for kind in kinds]
    return pa.unify_schemas(schemas, promote_options="permissive").types[0]


def as_type(array: ArrowColumn, kind: pa.DataType) -> ArrowColumn:
    if array.type == kind:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), kind)
    return (array if pa.types.is_dictionary(kind) else decoded(array)).cast(kind)


def whole(array: ArrowColumn) -> pa.Array:
    if not isinstance(array, pa.ChunkedArray):
        return array
    if not array.num_chunks:
        return pa.nulls(0, array.type)  # Arrow would import pandas for that.
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def _validity(missing: np.ndarray | None) -> pa.Buffer | None:
    return (
        None
        if missing is None or not missing.any()
        else pa.py_buffer(np.packbits(~missing, bitorder="little"))
    )
