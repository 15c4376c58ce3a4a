"""Choose the back end that counts a sample's codes."""

import numpy as np

from ironsieve.errors import InputError
from ironsieve.info.backend import Backend
from ironsieve.info.chunked import ChunkedBackend
from ironsieve.info.dense import DenseBackend
from ironsieve.info.entropies import Entropies
from ironsieve.info.sample import Sample
from ironsieve.info.sparse import SparseBackend
from ironsieve.parallel.threads import Workers

BACKENDS: list[type[Backend]] = [DenseBackend, SparseBackend, ChunkedBackend]


def backend_for(sample: Sample) -> type[Backend]:
    """Find the first back end that declares all that the sample needs."""
    for backend in BACKENDS:
        if isinstance(sample.codes, backend.reads) and (backend.weighs_rows or sample.row_weights is None):
            return backend
    raise InputError("Weighing rows needs dense rows in memory.")


def entropies_of(sample: Sample, columns: np.ndarray, workers: Workers) -> Entropies:
    """Prepare to count these columns, which are given in rising order."""
    return Entropies(sample, columns, workers, backend_for(sample))
