"""Cap the weight of each source of rows (a host, a sensor, a day), so that a flood cannot take over."""

import math
from typing import Any

import numpy as np

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.schema.names import find_column
from ironsieve.tables.columns import as_column, as_factor
from ironsieve.tables.features import Features
from ironsieve.tables.table import Table


def as_sources(groups: Any, features: Features, table: Table | None) -> tuple[Partition, Any]:
    """Each row's source, and the name of the column that gives it, if one does. Missing is one source."""
    name = None
    if isinstance(groups, str | int | np.integer):
        names = table.source.column_names if table else features.names
        position = find_column(groups, names)
        name, values = (
            names[position],
            as_column(table.source.column(position)) if table else features.column(position),
        )
    elif np.ndim(groups) != 1 or len(groups) != features.rows:
        raise InputError(
            f"groups must name a column, or give the source of each of the {features.rows:,} rows."
        )
    else:
        values = as_column(groups)
    return as_factor(values).partition, name


def default_cap(sizes: np.ndarray) -> int:
    """The median source's weight, rounded up to a power of two so that a few more sources seldom move it."""
    sizes = np.sort(sizes[sizes > 0])
    return 2 ** max(0, math.ceil(math.log2(sizes[(len(sizes) - 1) // 2])))


def capped(sources: Partition, weights: np.ndarray | None, cap: int | None) -> tuple[np.ndarray, int]:
    """The rows' weights once no source has more than the cap, and that cap."""
    sizes = sources.sizes(weights)
    cap = cap or default_cap(sizes)
    shares = cap / np.maximum(sizes, cap)[sources.codes]
    return shares if weights is None else shares * weights, cap
