"""Tallies that are added up over chunks must be cut exactly as the whole column is."""

import numpy as np
import pytest

from ironsieve.parallel.chunks import LocalChunks
from ironsieve.table import tallies
from ironsieve.table.binning.cuts import quantile_starts


@pytest.mark.parametrize("seed", range(4))
def test_a_sharpened_sketch_has_the_quantiles_of_the_whole_column(seed, monkeypatch):
    random = np.random.default_rng(seed)
    for _ in range(60):
        monkeypatch.setattr(tallies, "_NEIGHBOURS", np.arange(-(reach := random.integers(3)), reach + 1))
        rows, bins = random.integers(20, 1500), int(random.choice([2, 3, 9, 40]))
        column = (random.normal(size=rows) * random.choice([3, 300])).round(random.integers(3))
        for heavy in random.choice(column, random.integers(5)):
            column[random.random(rows) < random.random() ** 2] = heavy
        column = np.sort(column) if random.integers(2) else column
        chunks = LocalChunks.of([[part] for part in np.array_split(column, random.integers(1, 12))])
        (sketch,) = tallies.tallies(lambda _, own=chunks: own, [0], random.choice([4, 16, 100]), "")
        found = tallies.sharpened(lambda _, own=chunks: own, {0: sketch}, bins, "")[0]
        values, counts = np.unique(column, return_counts=True)
        expected = values[quantile_starts(counts, bins)]
        assert found.values[quantile_starts(found.counts, bins)].tolist() == expected.tolist()
