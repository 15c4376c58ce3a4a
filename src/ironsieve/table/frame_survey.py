"""Survey an array, a frame or a Dask collection, with its labels beside it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import as_array
from ironsieve.errors import InputError
from ironsieve.io.frames import as_arrow, as_container, check_shape, chunk_of, column_names, family_of
from ironsieve.io.matrix import Matrix
from ironsieve.io.missing import without_missing
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.schema.cells import Cells, prepared
from ironsieve.schema.schema import GIVEN_LABEL
from ironsieve.schema.summary import summarise, summarise_all
from ironsieve.schema.survey import Survey


def survey_frame(X: Any, y: Any, as_written: bool, missing: tuple[str, ...] = ()) -> Survey:
    """With `as_written`, text is taken as names and numbers are not screened. `missing` comes from a saved schema."""
    if family_of(X) == "dask":
        chunks, rows = _dask_cells(X, y, as_written, missing)
        cells = None
    else:
        X = as_container(X)
        cells = _cells(as_written, missing, X, y)
        chunks, rows = LocalChunks.of([cells]), cells.rows
    summaries = summarise_all(chunks, rows, X.shape[1], screens=not as_written)
    if cells and y is not None:
        summaries[GIVEN_LABEL] = summarise(cells.y, screens=False)
    return Survey(
        chunks, rows, X.shape[1], column_names(X), summaries, missing, has_y=y is not None, y_name=_name_of(y)
    )


def with_labels(survey: Survey, chunks: Sequence[Cells], y: Any) -> Survey:
    """Give the rows of a survey, which are these `chunks`, labels from beside the table."""
    labels, summaries = Cells([], survey.rows, one_column(y, survey.rows)), copy(survey.summaries)
    summaries[GIVEN_LABEL] = summarise(labels.y)
    spans = pairwise(accumulate((cells.rows for cells in chunks), initial=0))
    labelled = [
        replace(cells, y=labels.take(np.arange(*span)).y) for cells, span in zip(chunks, spans, strict=True)
    ]
    return replace(
        survey, chunks=LocalChunks.of(labelled), summaries=summaries, has_y=True, y_name=_name_of(y)
    )


def _name_of(y: Any) -> Any:
    """Find the name of a frame's column. An array has none."""
    if names := column_names(y) if hasattr(y, "columns") else None:
        return names[0]
    name: Any = getattr(y, "name", None) if not hasattr(y, "chunks") else None
    return name.item() if hasattr(name, "item") else name


def one_column(values: Any, rows: int, what: str = "y") -> Any:
    """Prepare values that were given one for each row, in any container."""
    if (family := family_of(values)) == "dask":
        family = family_of(values := values.compute())
    if isinstance(values, list) and values and isinstance(values[0], str):
        values = np.fromiter(values, object, len(values))  # Spares the detour through texts of fixed width.
    if family == "arrow" and getattr(values, "shape", ())[1:] == (1,):
        values = pa.table(values).column(0)
    elif family == "numpy" or len(getattr(values, "shape", ())) == 2:
        values = as_array(values.toarray() if family == "scipy" else values)
        if values.ndim == 0 or values.size != len(values):
            raise InputError(f"{what} must hold one label for each row, but its shape is {values.shape}.")
        values = values.reshape(-1)
    if len(values) != rows:
        raise InputError(f"X has {rows:,} rows but {what} has {len(values):,}.")
    return prepared(as_arrow(values))


class _Prepared(Sequence):
    """Columns that are prepared when first asked for, since Dask makes a chunk anew in each pass."""

    def __init__(self, columns: Sequence[Any], prepare: Callable[[Any], Any]) -> None:
        self._columns = columns
        self._prepare = prepare
        self._done: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, position: Any) -> Any:
        if position not in self._done:
            self._done[position] = self._prepare(self._columns[position])
        return self._done[position]


def _cells(as_written: bool, missing: tuple[str, ...], X: Any, y: Any) -> Cells:
    columns = without_missing(chunk_of(X).columns, missing)
    if not isinstance(columns, Matrix):
        columns = _Prepared(columns, partial(prepared, missing=missing, as_written=as_written))
    return Cells(columns, X.shape[0], None if y is None else one_column(y, X.shape[0]))


def _dask_cells(X: Any, y: Any, as_written: bool, missing: tuple[str, ...]) -> tuple[Chunks[Cells], int]:
    from dask.delayed import delayed

    from ironsieve.parallel.cluster import DaskChunks, opaque

    check_shape(X.shape)
    blocks = _blocks(X)
    sizes: list[int] = DaskChunks((len,), blocks).listed("")
    check_shape((sum(sizes), X.shape[1]))
    labels = [None] * len(blocks) if y is None else _blocks(y) if family_of(y) == "dask" else []
    if y is not None and (len(labels) != len(blocks) or DaskChunks((len,), labels).listed("") != sizes):
        y = y.compute() if family_of(y) == "dask" else y
        if len(y) != sum(sizes):
            raise InputError(f"X has {sum(sizes):,} rows but y has {len(y):,}.")
        by_position = getattr(y, "iloc", y)
        labels = [opaque(by_position[start:stop]) for start, stop in pairwise(accumulate(sizes, initial=0))]
    cells = list(map(delayed(partial(_cells, as_written, missing), pure=False), blocks, labels))
    return DaskChunks((), cells).only(sizes), sum(sizes)


def _blocks(collection: Any) -> list[Any]:
    """List a Dask collection's blocks, each of whole rows."""
    if not hasattr(collection, "rechunk"):
        return list(collection.to_delayed())
    return list(collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1)).to_delayed().ravel())
