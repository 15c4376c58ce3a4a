import numpy as np
import pytest

from ironsieve.heldout.boosting.trees import Growth, add_margins, grow


def naive_slopes(margins, target, weights, classes):
    """Each output's residuals and curvatures."""
    if classes == 0:
        return weights[:, None] * (target[:, None] - margins), weights[:, None]
    if classes == 2:
        shares, truth = 1 / (1 + np.exp(-margins)), target[:, None]
    else:
        shares, truth = np.exp(margins) / np.exp(margins).sum(axis=1)[:, None], np.eye(classes)[target]
    return weights[:, None] * (truth - shares), weights[:, None] * shares * (1 - shares)


def naive_boost(codes, named, target, weights, classes, growth):
    known = np.arange(len(codes)) < len(weights)
    weights = np.append(weights, np.zeros((~known).sum()))
    margins = np.zeros((len(codes), classes if classes > 2 else 1))
    for _ in range(growth.trees):
        g, h = naive_slopes(margins, target, weights, classes)
        chance = (g**2).sum() / h.sum()
        for leaf in naive_leaves(codes, named, g, h.sum(axis=1), chance, growth.leaves):
            step = growth.rate * g[leaf].sum(axis=0) / (h[leaf].sum(axis=0) + 1)
            margins[leaf] += step.clip(-3, 3) if classes else step
    return margins


def naive_leaves(codes, named, g, h, chance, most):
    def worth(rows):
        return (g[rows].sum(axis=0) ** 2).sum() / (h[rows].sum() + 1)

    def sides(rows):
        for column, is_named in zip(codes.T, named, strict=True):
            if not is_named:
                yield from (column <= cut for cut in range(column.max()))
                continue
            sums = np.array([g[rows & (column == level)].sum(axis=0) for level in range(column.max() + 1)])
            sizes = np.bincount(column, h * rows)[:, None]
            spread = ((sums - sizes * sums.sum(axis=0) / (sizes.sum() + 1)) ** 2 / (sizes + 1)).sum(axis=0)
            output = spread.argmax()
            yield (sums[:, output] * sizes.sum() > sums[:, output].sum() * sizes[:, 0])[column]

    leaves = [np.ones(len(codes), bool)]
    while len(leaves) < most:
        options = [
            (worth(rows & left) + worth(rows & ~left) - worth(rows), place, left)
            for place, rows in enumerate(leaves)
            for left in sides(rows)
        ]
        gain, place, left = max(options, key=lambda option: option[0])
        if gain <= chance and len(leaves) > 1:
            break
        leaves[place : place + 1] = leaves[place] & left, leaves[place] & ~left
    return leaves


@pytest.mark.parametrize("classes", [0, 2, 3, 9])
@pytest.mark.parametrize("seed", range(3))
def test_trees_match_their_twin(classes, seed):
    random = np.random.default_rng(seed)
    levels, named = np.array([5, 2, 6, 4]), np.array([False, False, True, False])
    codes = random.integers(0, levels, (900, 4)).astype(np.uint8)
    signal = codes[:, 0] * codes[:, 1] + codes[:, 2] * 5 % 3 + random.normal(size=900)
    target = signal.astype(int) % classes if classes else signal
    weights, growth = random.random(700) + 0.5, Growth(3, 5, 0.5)
    expected = naive_boost(codes, named, target, weights, classes, growth)
    margins = np.zeros(expected.shape, np.float32)
    starts = np.append(0, levels.cumsum())
    _, *trees = grow(
        codes, starts, named, target.astype("f4"), weights.astype("f4"), classes == 0, margins, growth
    )
    assert margins == pytest.approx(expected, abs=2e-3)
    again = np.zeros_like(margins)
    add_margins(codes, *trees, again)
    assert (again == margins).all()
