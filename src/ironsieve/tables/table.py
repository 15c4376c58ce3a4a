from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ironsieve.results.selection import SetAside
from ironsieve.tables.names import Columns, find_columns


@dataclass(frozen=True, eq=False)
class Table:
    """What `read` returns. Every verb takes it in the place of (X, y)."""

    X: Any = field(repr=False)
    """The candidate columns, as a `pyarrow.Table`."""
    y: np.ndarray = field(repr=False)
    label: str
    layout: str | None
    """The known data set whose columns these are, if any."""
    set_aside: tuple[SetAside, ...]
    notes: tuple[str, ...]
    source: Any = field(repr=False)
    """Every column of the file, with the labels as they were written."""
    file_columns: tuple[int, ...] = field(repr=False)
    """For each column of X, its position in `source`."""
    kept: tuple[str, ...] = field(repr=False)
    """Columns that the user vouched for, which no later guard sets aside."""

    def find(self, references: Columns) -> list[str]:
        """Names, or positions in the file, as references to the columns of X."""
        names = self.source.column_names
        return [f"name:{names[position]}" for position in find_columns(references, names)]
