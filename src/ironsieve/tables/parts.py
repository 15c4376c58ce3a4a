"""The rows of a streamed file or a Dask collection, part by part."""

from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from ironsieve.errors import InputError
from ironsieve.parallel.chunks import Chunks
from ironsieve.tables.columns import library_of
from ironsieve.tables.features import check_shape, column_names
from ironsieve.tables.table import Stream


class InParts(NamedTuple):
    parts: Chunks[tuple[Any, Any]]
    """Each as X and y."""
    rows: int
    width: int
    names: Sequence[Hashable] | None
    label: Hashable


def is_in_parts(X: Any) -> bool:
    return isinstance(X, Stream) or library_of(X) == "dask"


def in_parts(X: Any, y: Any) -> InParts:
    if isinstance(X, Stream):
        X.sample.y  # noqa: B018  Raises if there is no label.
        return InParts(X.parts, X.rows, len(X.names), X.names, X.label)
    from dask.delayed import delayed

    from ironsieve.parallel.cluster import DaskChunks, opaque

    check_shape(X.shape)
    if y is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    name, blocks = getattr(y, "name", None) if hasattr(y, "dtypes") else None, _blocks(X)
    sizes: list[int] = DaskChunks((len,), blocks).listed("")
    labels = _blocks(y) if library_of(y) == "dask" else []
    if len(labels) != len(blocks) or DaskChunks((len,), labels).listed("") != sizes:
        y = y.compute() if library_of(y) == "dask" else y
        if len(y) != sum(sizes):
            raise InputError(f"X has {sum(sizes):,} rows but y has {len(y):,}.")
        by_position = getattr(y, "iloc", y)
        labels = [opaque(by_position[start:stop]) for start, stop in pairwise(accumulate(sizes, initial=0))]
    check_shape((sum(sizes), X.shape[1]))
    pairs = list(map(delayed(_pair, pure=False), blocks, labels))
    return InParts(DaskChunks((), pairs).only(sizes), sum(sizes), X.shape[1], column_names(X), name)


def _blocks(collection: Any) -> list[Any]:
    """Of whole rows."""
    if not hasattr(collection, "rechunk"):
        return list(collection.to_delayed())
    return list(collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1)).to_delayed().ravel())


def _pair(X: Any, y: Any) -> tuple[Any, Any]:
    return X, y
