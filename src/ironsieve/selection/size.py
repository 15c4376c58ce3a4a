"""Turn the option k into numbers of picks."""

import math
from numbers import Integral, Real
from typing import Any

from ironsieve.errors import InputError

Size = int | float | str | None
"""A count, a fraction of the columns, "auto", "all", or None for the method's default."""
Sizes = Size | tuple[Size, Size]
"""A size, or the least and the most."""

DEFAULT_K = 10


def size_bounds(k: Any, columns: int, forced: int) -> tuple[int, int]:
    """Turn k=(least, most) into two numbers of picks. The most may be above the number of columns."""
    if len(k) != 2 or None in k:
        raise InputError(f"A range of sizes is k=(least, most); got {k!r}.")
    least = 0 if k[0] == 0 else feature_count(k[0], columns, 0)
    most = feature_count(columns if isinstance(k[1], int) and k[1] > columns else k[1], columns, forced)
    if least > most:
        raise InputError(f"k=(least, most) needs the smaller number first; got {k!r}.")
    return least, most


def feature_count(k: Size, columns: int, forced: int) -> int:
    """Turn k into a number of picks."""
    if isinstance(k, str) and k == "all":
        return columns
    if k is None:
        return min(max(DEFAULT_K, forced), columns)
    if isinstance(k, Integral) and not isinstance(k, bool):
        count = int(k)
        if not 1 <= count <= columns:
            raise InputError(f"k must be from 1 to the {columns:,} feature(s) of X; got {k}.")
    elif isinstance(k, Real) and not isinstance(k, bool) and 0 < k <= 1:
        count = max(1, math.floor(round(k * columns, 6)))  # 0.29 * 100 is 28.999...
    else:
        raise InputError(
            f"k must be a whole number, a fraction above 0 and at most 1.0, 'auto' or 'all'; got {k!r}."
        )
    if count < forced:
        raise InputError(f"k is {count}, but {forced} columns are to be included.")
    return count
