import numpy as np
import pytest

from ironsieve.poison.attacks.best_row import improve_row, row_costs


@pytest.mark.parametrize("seed", range(5))
def test_no_single_change_makes_an_improved_row_cheaper(seed):
    random = np.random.default_rng(seed)
    levels, givens, offsets = np.array([3, 4, 2, 5]), np.array([-1, 1, 3]), np.array([0, 1, 5])
    starts = np.append(0, levels.cumsum())
    counts = random.integers(50, size=(10, 3, starts[-1])).astype(float)
    slopes, heeded = random.normal(size=(3, 4, 2)), random.random((3, 4)) < 0.8
    heeded[[1, 2], givens[1:]] = False
    tables = counts, starts, givens, offsets, slopes, heeded

    def naive_cost(row):
        lines = offsets + np.append(0, row[givens[1:]])
        cells = counts[lines][:, [-1, 1]][:, :, starts[:-1] + row].transpose(0, 2, 1)
        return -(slopes * np.log(cells + 0.4 * 5))[heeded].sum()

    row, allowed = random.integers(levels), np.ones(starts[-1], bool)
    allowed[0] = False
    improve_row(*tables, row, 1, 5.0, allowed, np.arange(4))
    assert row[0] != 0
    others = np.array(
        [
            np.where(np.arange(4) == own, level, row)
            for own in range(4)
            for level in range(own == 0, levels[own])
        ]
    )
    costs = row_costs(*tables, others, 1, 5.0)
    np.testing.assert_allclose(costs, list(map(naive_cost, others)), atol=0.05)
    assert costs.min() == pytest.approx(row_costs(*tables, row[None], 1, 5.0)[0])
