"""The shortcuts that keep a validation short."""

import numpy as np
import pytest

import ironsieve as iv


def test_a_sampled_validation_estimates_the_whole_one_and_says_so():
    random = np.random.default_rng(0)
    y = random.choice(3, 3000, p=[0.9, 0.09, 0.01])
    X = random.standard_normal((3000, 3)) + y[:, None]
    options = {"methods": "mim", "k": 2, "random_sets": 0}
    whole, sampled = (iv.validate(X, y, sample=size, **options) for size in (None, 500))
    assert whole.tested_rows == 3000 and 1490 < sampled.tested_rows <= 1500
    assert sampled.recommended.scores.accuracy == pytest.approx(whole.recommended.scores.accuracy, abs=0.03)
    assert "sample of 500 rows" in " ".join(sampled.notes) and "sample" not in " ".join(whole.notes)
    assert {each.name: each.rows for each in sampled.recommended.classes}[2] >= 15
    assert iv.validate(X, y, test=(X + 0.001, y), sample=500, **options).tested_rows == 3000


def test_residual_gives_each_k_the_picks_of_select():
    X = np.random.default_rng(0).integers(0, 2, (600, 12))
    y = X[:, 4] ^ X[:, 9]
    study = iv.validate(X, y, methods="residual", k=[1, 2, 3, 4], classifier="tree", random_sets=0)
    for k in (1, 2, 3, 4):
        assert list(study.trial("residual", k).features) == iv.select(X, y, method="residual", k=k).names
