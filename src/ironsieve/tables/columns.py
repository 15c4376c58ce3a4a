"""One column of any container, as plain numbers or as numbered distinct values."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any

import numpy as np

from ironsieve.counting.factors import Factor, as_array, factorise, from_dictionary
from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError

Column = np.ndarray | Factor
"""An array holds numbers that float64 represents exactly, with NaN for missing."""


def library_of(container: Any) -> str:
    """Which library made it, found without importing any."""
    return _library_of_type(container.__class__)


@cache
def _library_of_type(container: type) -> str:
    libraries = {kind.__module__.partition(".")[0] for kind in container.__mro__}
    return next(
        (name for name in ("pandas", "polars", "pyarrow", "scipy", "dask") if name in libraries), "numpy"
    )


def as_column(values: Any) -> Column:
    library = library_of(values)
    if library == "pandas" and hasattr(values, "factorize"):
        return _from_pandas(values)
    if library in ("polars", "pyarrow"):
        return _from_arrow(values.to_arrow() if library == "polars" else values)
    return _from_numpy(as_array(values))


def as_factor(column: Column) -> Factor:
    return column if isinstance(column, Factor) else factorise(column)


def fits_float(array: np.ndarray) -> bool:
    if array.dtype.kind in "iu" and array.itemsize == 8 and array.size:
        return int(array.min()) >= -(2**53) and int(array.max()) <= 2**53
    return array.dtype.kind in "biuf" and array.itemsize <= 8 and array.dtype.isnative


def _from_numpy(array: np.ndarray) -> Column:
    if array.dtype.kind in "mM":
        # Microseconds, so that frozen bins mean the same whatever unit a container uses.
        return _with_missing(array.astype(f"{array.dtype.kind}8[us]").view(np.int64), np.isnat(array))
    if array.dtype.kind in "iuf":
        array = array.astype("f4" if array.dtype == "f2" else array.dtype.newbyteorder("="), copy=False)
    return array if fits_float(array) else _dated(factorise(array))


def _with_missing(numbers: np.ndarray, missing: np.ndarray) -> Column:
    if not missing.any():
        return _from_numpy(numbers)
    if fits_float(numbers[~missing]):
        return np.where(missing, np.nan, numbers)
    present = factorise(numbers[~missing])
    codes = np.full(len(numbers), len(present.values))
    codes[~missing] = present.partition.codes
    return present._replace(partition=Partition.of(codes, len(present.values) + 1))


def _dated(factor: Factor) -> Column:
    """Python's dates, times and durations are quantities too."""

    def instant(value: Any) -> Any:
        if isinstance(value, time):
            return datetime.combine(date(1970, 1, 1), value.replace(tzinfo=None))
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None)
        return value

    for kinds, dtype in (((date, time, np.datetime64), "M8[us]"), (timedelta, "m8[us]")):
        if (
            len(factor.values)
            and not factor.ordered
            and all(isinstance(value, kinds) for value in factor.values)
        ):
            return _from_numpy(np.array([*map(instant, factor.values), None], dtype)[factor.partition.codes])
    return factor


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(series.to_numpy())
    if dtype.name == "category":
        return from_dictionary(np.asarray(series.array.codes), dtype.categories.tolist(), ordered=False)
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(series.array.__arrow_array__())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        return _with_missing(series.to_numpy(dtype.numpy_dtype, na_value=0), np.asarray(series.isna()))
    if dtype.kind == "M":
        return _from_numpy(series.to_numpy("M8[us]"))
    codes, values = series.factorize()
    return _dated(from_dictionary(codes, values.tolist()))


def _from_arrow(array: Any) -> Column:
    import pyarrow as pa

    from ironsieve.io.arrow import to_dictionary, to_numbers

    kind = array.type
    if pa.types.is_nested(kind):
        raise InputError(f"Each cell must hold one number, text or date, but found {kind}.")
    if pa.types.is_null(kind):
        return np.full(len(array), np.nan)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return _with_missing(*to_numbers(array))
    if pa.types.is_temporal(kind):
        unit = (
            pa.duration
            if pa.types.is_duration(kind)
            else pa.time64
            if pa.types.is_time(kind)
            else pa.timestamp
        )
        return _from_arrow(array.cast(unit("us"), safe=False).cast(pa.int64()))
    return from_dictionary(*to_dictionary(array), False if pa.types.is_dictionary(kind) else None)
