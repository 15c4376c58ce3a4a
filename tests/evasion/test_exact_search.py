"""The search of every bin, beside a twin that tries the cell of every row."""

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.heldout.judge import Judge
from ironsieve.heldout.scores import detection
from ironsieve.parallel.threads import Workers
from ironsieve.table.loading import as_data

RATE = 0.1


def awkward_table(seed, rows=240):
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows)
    X = pd.DataFrame({f"n{each}": (random.normal(size=rows) + 2.5 * y).round(1) for each in range(3)})
    X["amount"] = np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 9, rows) + 5 - 5 * y)
    X["service"] = np.array(list("abcde"))[random.integers(0, 3, rows) + 2 * y]
    X["rare"] = [f"shop {each}" for each in random.integers(0, 40, rows) + 25 * y]
    return X, y


def naive(X, y, forgeable, growing, seed):
    """The shares detected when each forgeable column alone is rewritten, and when the best of them is."""
    columns = list(range(X.shape[1]))
    data = as_data(X, y, {"keep": list(X)})
    held_out = Judge(data, columns, Workers(1), data.label, None, (), seed, None)
    shares, sizes = [], []
    for train, test, _ in held_out.folds:
        model, attacks, harmless = held_out.fit(columns, train), test[y[test] == 1], test[y[test] == 0]
        best = np.empty((len(forgeable), len(attacks)))
        for line, name in enumerate(forgeable):
            for place, row in enumerate(attacks):
                donors = np.arange(len(y))
                if name in growing:
                    values = X[name].fillna(-np.inf).to_numpy()
                    donors = donors[values >= values[row]]
                cells = np.full((len(donors), len(columns)), row)
                cells[:, list(X).index(name)] = donors
                best[line, place] = model(cells)[:, 0].max()
        truth, usual = np.repeat([0, 1], [len(harmless), len(attacks)]), model(harmless)[:, 0]
        scores = (np.append(usual, each)[:, None] for each in (*best, best.max(axis=0)))
        shares.append([detection(RATE, 0, truth, each, np.ones(len(truth))) for each in scores])
        sizes.append(len(attacks))
    return np.average(shares, 0, sizes)


@pytest.mark.parametrize("seed", range(3))
def test_no_cell_of_any_row_hides_more_than_the_search_finds(seed):
    X, y = awkward_table(seed)
    growing = [[], ["amount"], ["n0", "amount"]][seed]
    forgeable = list(X)[seed // 2 :]
    growing = [name for name in growing if name in forgeable]
    picked = iv.select(X, y, method="mim", k="all", keep=list(X))
    marked = [f"grow:{name}" if name in growing else name for name in forgeable]
    study = iv.evade(picked, X, y, rewrites=1, forgeable=marked, false_alarms=RATE, seed=seed)
    found = [*(study.by_pick[name].detected[1] for name in forgeable), study.detected[1]]
    assert study.is_exact and study.tried == y.sum()
    assert found == pytest.approx(naive(X, y, forgeable, growing, seed))
    assert 0 < study.detected[1] < study.detected[0]
