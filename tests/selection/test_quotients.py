import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

import ironsieve as iv


def bits(a, b):
    return mutual_info_score(a, b) / np.log(2)


@pytest.fixture(params=range(3))
def coded(request):
    random = np.random.default_rng(request.param)
    X = random.integers(0, [2, 3, 4, 5, 6, 3, 2], (200, 7))
    return X, (X[:, 1] + X[:, 2] + random.integers(0, 2, 200)) // 2


def test_gain_ratio_matches_the_naive_twin(coded):
    X, y = coded
    ratios = [bits(column, y) / entropy(np.bincount(column), base=2) for column in X.T]
    picked = iv.select(X, y, method="gain-ratio", bins=None)
    assert picked.indices == np.argsort(ratios)[::-1].tolist()
    assert picked.scores == pytest.approx(sorted(ratios, reverse=True))


def test_miq_matches_the_naive_twin(coded):
    X, y = coded
    picks, scores = [], []

    def score(f):
        return bits(X[:, f], y) / (np.mean([bits(X[:, f], X[:, s]) for s in picks]) + 1e-4 if picks else 1)

    for _ in range(7):
        best = max(set(range(7)) - set(picks), key=score)
        scores.append(score(best))
        picks.append(best)
    picked = iv.select(X, y, method="miq", bins=None)
    assert (picked.indices, picked.scores) == (picks, pytest.approx(scores))


def test_interaction_finds_an_xor_whose_columns_tell_nothing_alone():
    X = np.tile(np.indices((2, 2, 2)).reshape(3, -1).T, (25, 1))
    assert iv.select(X, X[:, 1] ^ X[:, 2], method="dmifs-interaction").indices == [1, 2]
    assert iv.select(X, X[:, 1] ^ X[:, 2], method="dmifs").indices == []
