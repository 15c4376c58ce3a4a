import naive
import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve import info


@pytest.mark.parametrize("seed", range(20))
def test_quantities_match_their_definitions(seed):
    random = np.random.default_rng(seed)
    a, b, c = random.integers(0, random.integers(1, 30, (3, 1)), (3, 60))
    weights = random.random(60) if seed % 2 else None

    def h(*columns):
        return naive.entropy(*columns, weights=weights)

    conditional = h(a, c) + h(b, c) - h(a, b, c) - h(c)
    for function, variables, expected in [
        (info.entropy, [a], h(a)),
        (info.entropy, [np.column_stack([a, b])], h(a, b)),
        (info.joint_entropy, [a, b, c], h(a, b, c)),
        (info.conditional_entropy, [a, b], h(a, b) - h(b)),
        (info.mutual_information, [a, b], h(a) + h(b) - h(a, b)),
        (info.conditional_mutual_information, [a, b, c], conditional),
        (info.interaction_information, [a, b, c], conditional - (h(a) + h(b) - h(a, b))),
    ]:
        assert function(*variables, sample_weight=weights) == pytest.approx(expected, abs=1e-12)


def test_information_stays_within_its_bounds_exactly():
    random = np.random.default_rng(1)
    for _ in range(200):
        a = random.integers(0, 7, 50)
        for b in (a, a // 2, np.zeros(50), 6 - a):
            assert 0 <= info.mutual_information(a, b) <= min(info.entropy(a), info.entropy(b))


def test_xor_is_one_bit_of_synergy_and_copies_one_of_redundancy():
    a, b = [0, 0, 1, 1], [0, 1, 0, 1]
    assert info.interaction_information(a, b, [0, 1, 1, 0]) == 1
    assert info.interaction_information(a, a, a) == -1


def test_every_way_of_being_missing_is_one_level():
    assert info.entropy(["a", "a", "a", None, float("nan"), pd.NA]) == 1
    assert info.entropy([1.5, 1.5, np.nan, np.nan]) == 1
    assert info.entropy([1, "1"]) == 1


@pytest.mark.parametrize(
    ("a", "b", "cause"), [([1, 2], [1], "unequal lengths"), ([], [], "at least one row")]
)
def test_bad_variables_are_refused(a, b, cause):
    with pytest.raises(iv.InputError, match=cause):
        info.mutual_information(a, b)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("columns", "levels"), [(1, 1), (5, 3), (12, 9), (90, 2), (9, 70_000)])
def test_cumulative_information_is_that_of_each_prefix(columns, levels, weighted):
    random = np.random.default_rng(columns)
    X = np.where(random.random((400, columns)) < 0.7, 0, random.integers(0, levels, (400, columns)))
    y, weights = random.integers(0, 3, 400), random.integers(1, 4, 400) if weighted else None
    picked = iv.select(X, y, method="mim", k=1.0, bins=None, sample_weight=weights, cumulative=True)
    X, y = (each.repeat(weights if weighted else 1, axis=0) for each in (X, y))
    expected = [iv.info.mutual_information(X[:, picked.indices[: size + 1]], y) for size in range(columns)]
    assert picked.cumulative == pytest.approx(expected, abs=1e-12)
