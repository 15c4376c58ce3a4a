"""What the charts of a report show, and axes that fit it."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Bar(NamedTuple):
    """One bar: shares by name, which are stacked. A `heading` starts a group of bars."""

    label: str
    parts: dict[str, float]
    heading: str = ""


def axis(values: Iterable[float]) -> list[float]:
    """Find three to six round ticks that span the values."""
    values = list(values)
    low, high = min(values), max(values)
    span = high - low if high - low > 1e-9 else abs(high) / 10 or 0.1
    unit = 10 ** math.floor(math.log10(span / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 4 * unit * factor >= span * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    first -= max(0, 2 - (last - first)) * (low > 0)
    return [round(tick * step, 12) for tick in range(first, max(last, first + 2) + 1)]
