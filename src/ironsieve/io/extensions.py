"""Arrow's extension types and intervals, as the plain types that mean the same in files and in frames."""

import json
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.io.arrow import ArrowColumn, from_numbers, from_texts, to_numbers, whole

_PERIODS = {"Y": "Y", "A": "Y", "Q": "3M", "M": "M", "W": "W", "D": "D", "h": "h", "min": "m", "s": "s"}
"""NumPy's unit for each frequency of pandas. Both count from 1970."""


def extension_of(kind: pa.DataType, metadata: dict[bytes, bytes] | None = None) -> tuple[str, bytes]:
    """Find the name and settings of an extension type. One that is not registered stands in its field's metadata."""
    if isinstance(kind, pa.BaseExtensionType):
        return kind.extension_name, getattr(kind, "__arrow_ext_serialize__", bytes)()
    metadata = metadata or {}
    return metadata.get(b"ARROW:extension:name", b"").decode(), metadata.get(b"ARROW:extension:metadata", b"")


def without_extension(column: ArrowColumn, metadata: dict[bytes, bytes] | None = None) -> ArrowColumn:
    """Convert a column if it has such a type."""
    if pa.types.is_interval(column.type):
        return in_seconds(column, "<i4,<i4,<i8", 1e9)
    name, settings = extension_of(column.type, metadata)
    column = getattr(whole(column), "storage", whole(column)) if name else column
    if name == "arrow.uuid":
        return from_texts([each and str(uuid.UUID(bytes=each)) for each in column.to_pylist()])
    if name == "arrow.json":
        return pa.StructArray.from_arrays([column], ["json"], mask=column.is_null())
    if name == "pandas.interval":
        return pc.struct_field(column, "left")
    if name == "pandas.period" and (unit := _PERIODS.get(json.loads(settings)["freq"].split("-")[0])):
        ordinals, missing = to_numbers(column)
        instants = (ordinals - (unit == "W")).view(f"M8[{unit}]").astype("M8[s]")
        dates = from_numbers(instants.view(np.int64), missing).cast(pa.timestamp("s"))
        return dates if unit.islower() else dates.cast(pa.date32())
    return column


def in_seconds(intervals: ArrowColumn, layout: str, ticks_per_second: float) -> pa.Array:
    """Convert intervals whose bytes are months, days and ticks to seconds. A month counts as 30 days."""
    array, dtype = whole(intervals), np.dtype(layout)
    parts = np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)
    seconds = (30.0 * parts["f0"] + parts["f1"]) * 86_400 + parts["f2"] / ticks_per_second
    return from_numbers(seconds, to_numbers(array.is_null())[0].view(bool))
