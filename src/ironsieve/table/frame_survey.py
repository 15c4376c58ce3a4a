"""Survey an array, a frame or a Dask collection, with its labels beside it."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ironsieve.counting.factors import as_array
from ironsieve.errors import InputError
from ironsieve.io.chunk import Chunk
from ironsieve.io.frames import as_arrow, as_container, check_shape, chunk_of, column_names, family_of
from ironsieve.io.matrix import Matrix
from ironsieve.io.missing import without_missing
from ironsieve.parallel.chunks import Chunks, LocalChunks
from ironsieve.schema.cells import Cells, prepared
from ironsieve.schema.schema import GIVEN_LABEL
from ironsieve.schema.summary import summarise, summarise_all
from ironsieve.schema.survey import Survey


def survey_frame(
    X: Any, y: Any, as_written: bool, missing: tuple[str, ...] = (), jobs: int | None = 1
) -> Survey:
    """With `as_written`, text is taken as names and numbers are not screened. `missing` comes from a saved schema."""
    names: Sequence[Hashable] | None
    if is_dask := family_of(X) == "dask":
        (chunks, rows), names = _dask_cells(X, y, as_written, missing), column_names(X)
    else:
        chunk = chunk_of(X := as_container(X))
        cells = _cells(as_written, missing, chunk, y)
        chunks, rows, names = LocalChunks.of([cells]), cells.rows, chunk.names
    width = X.shape[1]
    summaries = summarise_all(chunks, rows, width, not as_written, 1 if is_dask else jobs)
    if y is not None and not is_dask:
        summaries[GIVEN_LABEL] = summarise(cells.y, screens=False)
    return Survey(chunks, rows, width, names, summaries, missing, has_y=y is not None, y_name=_name_of(y))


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


def _name_of(y: Any) -> Hashable:
    """Find the name of a frame's column, or of a frame's only column. An array has none."""
    if len(getattr(y, "shape", ())) == 2:
        return next(iter(column_names(y) or ()), None)
    is_dask_array = family_of(y) == "dask" and hasattr(y, "chunks")  # Its name is that of its task.
    name = None if is_dask_array else getattr(y, "name", None)
    return name.item() if isinstance(name, np.generic) else name


def one_column(values: Any, rows: int, what: str = "y") -> Any:
    """Prepare values that were given one for each row, in any container."""
    if (family := family_of(values)) == "dask":
        family = family_of(values := values.compute())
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


def _cells(as_written: bool, missing: tuple[str, ...], chunk: Chunk, y: Any) -> Cells:
    columns, rows = without_missing(chunk.columns, missing), chunk.rows
    if not isinstance(columns, Matrix):
        columns = [prepared(column, missing=missing, as_written=as_written) for column in columns]
    return Cells(columns, rows, None if y is None else one_column(y, rows))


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
    make = delayed(lambda block, own: _cells(as_written, missing, chunk_of(block), own), pure=False)
    cells = list(map(make, blocks, labels))
    return DaskChunks((), cells).only(sizes), sum(sizes)


def _blocks(collection: Any) -> list[Any]:
    """List a Dask collection's blocks, each of whole rows."""
    if not hasattr(collection, "rechunk"):
        return list(collection.to_delayed())
    return list(collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1)).to_delayed().ravel())
