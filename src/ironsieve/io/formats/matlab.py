"""MATLAB files with one matrix of features and one vector of labels."""

import io
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.io.matlab import MatReadError, loadmat

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_numbers, from_texts
from ironsieve.io.chunk import Block, Chunk, ReadOptions
from ironsieve.io.files import InputFile
from ironsieve.io.limits import MOST_MATRIX_COLUMNS, check_width
from ironsieve.io.matrix import Matrix


def blocks(file: InputFile, options: ReadOptions) -> Iterator[Block]:
    raw = file.stream.read()
    yield Block(file.name, lambda _: _parse(raw, options), len(raw))


def _parse(raw: bytes, options: ReadOptions) -> Chunk:
    variables = _variables(raw)
    matrices = [
        name
        for name, value in variables.items()
        if value.ndim == 2 and min(value.shape) > 1 and _is_real(value)
    ]
    chosen = [name for name in matrices if name.lower() == "x"] or matrices
    if len(chosen) != 1:
        raise InputError(f"Expected one matrix of numbers, or one named X, among: {', '.join(variables)}.")
    X = variables.pop(chosen[0])
    check_width(X.shape[1], MOST_MATRIX_COLUMNS)
    vectors = [name for name, value in variables.items() if np.prod(value.shape) == X.shape[0] in value.shape]
    label = next((name for wanted in (options.label, "Y", "y") for name in vectors if name == wanted), None)
    label = label or (vectors[0] if len(vectors) == 1 else None)
    names = [f"x{index}" for index in range(X.shape[1])]
    unused = [name for name in variables if name != label]
    notes = [f"Left out the variable(s) {', '.join(unused)}."] if unused else []
    chunk = Chunk(Matrix(sparse.csc_array(X) if sparse.issparse(X) else X), names, notes=notes, label=label)
    return chunk.with_column(label, _labels(variables[label])) if label else chunk


def _variables(raw: bytes) -> dict[str, Any]:
    try:
        loaded = loadmat(io.BytesIO(raw))
    except NotImplementedError as error:
        raise InputError("MATLAB 7.3 files are HDF5. Save it with save(..., '-v7').") from error
    except (MatReadError, ValueError, TypeError, IndexError, OSError, zlib.error) as error:
        raise InputError(f"Cannot be read as a MATLAB file: {error}") from error
    return {name: value for name, value in loaded.items() if not name.startswith("__")}


def _is_real(array: np.ndarray | sparse.spmatrix) -> bool:
    return array.dtype.kind in "biuf"


def _labels(vector: Any) -> pa.Array:
    values = (vector.toarray() if sparse.issparse(vector) else vector).ravel()
    if _is_real(values):
        return from_numbers(values.astype(values.dtype.newbyteorder("=")), np.isnan(values))
    return from_texts(["".join(map(str, np.ravel(cell))) for cell in values])
