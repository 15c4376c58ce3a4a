"""Choose the back end that counts a sample's codes."""

import numpy as np

from ironsieve.counting.sparse import SparseCodes
from ironsieve.info.chunked import ChunkedEntropies, ChunkedSample
from ironsieve.info.entropies import Entropies, Sample
from ironsieve.info.sparse import SparseEntropies
from ironsieve.parallel.threads import Workers


def entropies_of(sample: Sample, columns: np.ndarray, workers: Workers) -> Entropies:
    """Prepare to count these columns, which are given in rising order."""
    if isinstance(sample, ChunkedSample):
        return ChunkedEntropies(sample, columns, workers)
    return (SparseEntropies if isinstance(sample.codes, SparseCodes) else Entropies)(sample, columns, workers)
