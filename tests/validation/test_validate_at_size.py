"""The shortcuts that keep a validation short."""

import numpy as np
import pytest

import ironsieve as iv
from ironsieve.counting.partition import Partition
from ironsieve.validation.information_kept import _surprise
from ironsieve.validation.thinning import Rows


def test_thinning_keeps_rare_families_whole_and_every_familys_weight():
    random = np.random.default_rng(0)
    codes = random.permutation(np.repeat([0, 1, 3, 4], [900, 2, 300, 45]))
    rows = Rows(np.arange(1247), random.random(1247))
    kept = rows.thinned(Partition.of(codes, 5), 200, 0)
    assert np.bincount(codes[kept.positions]).tolist() == [141, 2, 0, 48, 8]
    assert np.bincount(codes[kept.positions], kept.weights) == pytest.approx(np.bincount(codes, rows.weights))
    assert rows.thinned(Partition.of(codes, 5), 1247, 0) is rows


def test_a_sampled_validation_estimates_the_whole_one_and_says_so():
    random = np.random.default_rng(0)
    y = random.choice(3, 3000, p=[0.9, 0.09, 0.01])
    X = random.standard_normal((3000, 3)) + y[:, None]
    options = {"methods": "mim", "k": 2, "random_sets": 0}
    whole, sampled = (iv.validate(X, y, sample=size, **options) for size in (None, 500))
    assert whole.tested_rows == 3000 and 1490 < sampled.tested_rows <= 1500
    assert sampled.recommended.scores.accuracy == pytest.approx(whole.recommended.scores.accuracy, abs=0.03)
    assert "sample of 500 rows" in " ".join(sampled.notes) and "sample" not in " ".join(whole.notes)
    assert iv.validate(X, y, test=(X + 0.001, y), sample=500, **options).tested_rows == 3000


def test_residual_gives_each_k_the_picks_of_select():
    X = np.random.default_rng(0).integers(0, 2, (600, 12))
    y = X[:, 4] ^ X[:, 9]
    study = iv.validate(X, y, methods="residual", k=[1, 2, 3, 4], classifier="tree", random_sets=0)
    for k in (1, 2, 3, 4):
        assert list(study.trial("residual", k).features) == iv.select(X, y, method="residual", k=k).names


@pytest.mark.parametrize("seed", range(4))
def test_surprise_matches_a_sum_over_every_block_and_class(seed):
    random = np.random.default_rng(seed)
    blocks, kinds = (Partition.of(random.integers(0, count, 200), count) for count in (90, 6))
    weights = random.random(200) * 3 if seed % 2 else np.ones(200)
    table = blocks.against(kinds, weights)
    sizes, priors = table.sum(axis=1, keepdims=True), table.sum(axis=0) / table.sum()
    expected = -sum(
        (count * np.log(((count - 1).clip(0) + share) / sizes.clip(1))).sum(axis=0)
        for count, share in ((table, priors), (sizes - table, 1 - priors))
    )
    assert _surprise(blocks, kinds, weights, priors) == pytest.approx(expected)
