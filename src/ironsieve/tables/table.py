from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ironsieve.counting.factors import from_dictionary
from ironsieve.errors import InputError
from ironsieve.io.limits import MOST_DENSE_BYTES
from ironsieve.lazy import lazy
from ironsieve.results.set_aside import SetAside
from ironsieve.schema.names import Columns, find_columns

if TYPE_CHECKING:
    from ironsieve.parallel.chunks import Chunks
    from ironsieve.tables.label_column import Labels

_ROWS = ("X", "compact", "cells", "labels")


@dataclass(frozen=True, eq=False)
class Table:
    """What `read` returns. Every verb takes it in the place of (X, y)."""

    X: Any = field(repr=False)
    """The candidate columns: a `pyarrow.Table`, or a NumPy or SciPy matrix for wide and sparse formats."""
    compact: Any = field(repr=False)
    """The same values in the types that are quickest to bin."""
    label: str | None
    layout: str | None
    """The known data set whose columns these are, if any."""
    set_aside: tuple[SetAside, ...]
    notes: tuple[str, ...]
    file_names: Sequence[str] = field(repr=False)
    cells: Sequence[Any] = field(repr=False)
    """Each column of the file as an Arrow array."""
    file_columns: tuple[int, ...] = field(repr=False)
    """For each column of X, its position in the file."""
    kept: tuple[str, ...] = field(repr=False)
    """Columns that the user vouched for, which no later guard sets aside."""
    categorical: tuple[str, ...] = field(repr=False)
    """Columns of X that hold names even where they look like numbers."""
    labels: "Labels | None" = field(repr=False)
    benign: str | None = field(repr=False)
    missing: tuple[str, ...] = field(repr=False)

    @lazy
    def names(self) -> list[str]:
        """Of the columns of X."""
        return [self.file_names[position] for position in self.file_columns]

    @lazy
    def y(self) -> np.ndarray:
        """A table without a label can be read, but asking for its labels is an error."""
        from ironsieve.tables.label_column import no_label

        if self.labels is None:
            raise no_label(self.file_names, self.cells)
        return self.labels.to_numpy()

    def label_column(self) -> Any:
        """As `y`, but text is not spelled out for each row."""
        labels = self.labels
        if labels and all(isinstance(value, str | None) for value in labels.values):
            return from_dictionary(labels.codes, labels.values)
        return self.y

    @lazy
    def source(self) -> Any:
        """Every column of the file as a `pyarrow.Table`, with the labels as they were written."""
        return self.source_columns(self.file_names)

    def source_columns(self, names: Iterable[object]) -> Any:
        """Part of `source`, in the file's order, without making the rest of a sparse file dense."""
        import pyarrow as pa

        positions = self._positions(names)
        if (
            hasattr(self.X, "nnz")
            and self.X.shape[0] * len(positions) * self.X.dtype.itemsize > MOST_DENSE_BYTES
        ):
            raise InputError(f"{len(positions):,} sparse columns are past the limit of 2 GiB when dense.")
        return pa.Table.from_arrays(
            [self.cells[position] for position in positions],
            [self.file_names[position] for position in positions],
        )

    def source_parts(self, names: Iterable[object]) -> Iterable[Any]:
        """The same, in parts that each fit in memory."""
        return [self.source_columns(names)]

    def _positions(self, names: Iterable[object]) -> list[int]:
        wanted = set(names)
        return [position for position, name in enumerate(self.file_names) if name in wanted]

    def find(self, references: Columns) -> list[str]:
        """Names, or positions in the file, as references to the columns of X."""
        return [f"name:{self.file_names[position]}" for position in find_columns(references, self.file_names)]


class Stream(Table):
    """A table in parts. Asking for `X`, `y` or `source` reads it into memory, if it fits."""

    sample: Table
    rows: int
    parts: "Chunks[tuple[Any, Any]]"
    """Each as X and y."""
    sources: Callable[[list[int]], Iterable[Any]]
    _load: Callable[[str], Table]

    def __init__(self, sample: Table, **own: Any) -> None:
        shared = {name: value for name, value in vars(sample).items() if name not in _ROWS}
        vars(self).update(shared, sample=sample, **own)

    def loaded(self, job: str = "This") -> Table:
        if "_whole" not in vars(self):
            vars(self)["_whole"] = self._load(job)
        return vars(self)["_whole"]

    def __getattr__(self, name: str) -> Any:
        if name not in _ROWS:
            raise AttributeError(name)
        return getattr(self.loaded(), name)

    def source_parts(self, names: Iterable[object]) -> Iterable[Any]:
        return self.sources(self._positions(names))
