from dataclasses import replace

import numpy as np
import pytest

from ironsieve.heldout.sample import draw_sample
from ironsieve.parallel.chunks import LocalChunks
from ironsieve.table.data import Data
from ironsieve.table.loading import as_data


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("threads", [1, 3])
def test_chunks_give_the_sample_of_the_whole_table(seed, threads, monkeypatch):
    random = np.random.default_rng(seed)
    X = random.zipf(1.3, (6000, 2)) % 50  # Rows repeat within chunks and across them.
    data = as_data(X, random.random(6000) < 0.1)
    whole = draw_sample(data, [0, 1], 100, seed)
    parts = [replace(data.take(rows), positions=None) for rows in np.array_split(np.arange(6000), 20)]
    monkeypatch.setattr(Data, "chunks_of", lambda *_: LocalChunks.of(parts, threads))
    pieced = draw_sample(data, [0, 1], 100, seed)
    assert pieced.keys.tolist() == whole.keys.tolist()
    assert pieced.weights == pytest.approx(whole.weights)
