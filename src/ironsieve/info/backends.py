"""Choose the back end that counts a sample's codes."""

from ironsieve.info.backend import Backend
from ironsieve.info.chunked import ChunkedBackend
from ironsieve.info.dense import DenseBackend
from ironsieve.info.sample import Sample
from ironsieve.info.sparse import SparseBackend


def backend_for(sample: Sample) -> type[Backend]:
    backends: tuple[type[Backend], ...] = (DenseBackend, SparseBackend, ChunkedBackend)
    return next(backend for backend in backends if isinstance(sample.codes, backend.reads))
