from itertools import combinations

import numpy as np
import pytest

import ironsieve as iv


def test_jaccard_and_kuncheva():
    assert iv.stability.jaccard([1, 2, 3], [3, 4]) == 1 / 4
    assert iv.stability.kuncheva("abc", "cbx", 10) == pytest.approx((2 * 10 - 9) / (3 * 7))


def test_nogueira_is_the_mean_kuncheva_for_equal_sizes():
    sets = [np.random.default_rng(seed).choice(8, 4, replace=False) for seed in range(7)]
    pairs = [iv.stability.kuncheva(a, b, 20) for a, b in combinations(sets, 2)]
    assert iv.stability.nogueira(sets, 20) == pytest.approx(np.mean(pairs))


def test_unequal_sizes_give_what_stabm_gives():
    assert iv.stability.nogueira([[1, 2, 3], [1, 2, 3, 4], [1, 2, 3, 5, 6, 7]], 10) == pytest.approx(
        0.4570135747
    )


def test_the_interval_covers_the_true_stability():
    random, shares = np.random.default_rng(0), np.linspace(0.02, 0.9, 20) ** 2
    truth = 1 - np.mean(shares * (1 - shares)) / (shares.mean() * (1 - shares.mean()))
    draws = ([np.flatnonzero(row) for row in random.random((80, 20)) < shares] for _ in range(300))
    covered = [
        low <= truth <= high for low, high in (iv.stability.nogueira_interval(sets, 20) for sets in draws)
    ]
    assert 0.9 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [([1], [1, 2], "equal sizes"), ([], [], "undefined"), ([0, 1, 2], [0, 1, 2], "undefined")],
)
def test_undefined_cases_are_refused(a, b, cause):
    with pytest.raises(iv.InputError, match=cause):
        iv.stability.kuncheva(a, b, 3)
