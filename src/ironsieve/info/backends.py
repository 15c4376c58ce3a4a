"""Choose the back end that counts a sample's codes."""

import numpy as np

from ironsieve.info.backend import Backend
from ironsieve.info.chunked import ChunkedBackend
from ironsieve.info.dense import DenseBackend
from ironsieve.info.entropies import Entropies
from ironsieve.info.sample import Sample
from ironsieve.info.sparse import SparseBackend
from ironsieve.parallel.threads import Workers


def backend_for(sample: Sample) -> type[Backend]:
    backends: tuple[type[Backend], ...] = (DenseBackend, SparseBackend, ChunkedBackend)
    return next(backend for backend in backends if isinstance(sample.codes, backend.reads))


def entropies_of(sample: Sample, columns: np.ndarray, workers: Workers) -> Entropies:
    """Prepare to count these columns, which are given in rising order."""
    return Entropies(sample, columns, workers, backend_for(sample))
