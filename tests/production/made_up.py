"""Traffic whose every family of attacks shows in one known column."""

import numpy as np
import pandas as pd

import ironsieve as iv


def traffic(seed, rows=3000, worms=0):
    """A flood shows in a, and a scan in b. A worm shows only in f."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(0, 10, (rows, 8)), columns=list("abcdefgh"))
    y = pd.Series(np.select([X.a > 7, X.b > 7], ["flood", "scan"], "normal"), name="label")
    infected = y.index[y == "normal"][:worms]
    X.loc[infected, "f"], y[infected] = 50, "worm"
    return X, y


def poisoned(X, y, rows, seed=0):
    """Append rows in which g alone tells the label, and the true columns mislead."""
    more, _ = traffic(1000 + seed, rows)
    more["g"] = np.where(more.index % 2, 20, -20)
    labels = pd.Series(np.where(more.g > 0, "scan", "normal"), name="label")
    return pd.concat([X, more], ignore_index=True), pd.concat([y, labels], ignore_index=True)


def written(path, X, y):
    X.assign(label=y).to_csv(path, index=False)
    return path


def families(seed, normal=2000, **sizes):
    """Each family shows only in the column of its name."""
    random = np.random.default_rng(seed)
    y = np.repeat(["normal", *sizes], [normal, *sizes.values()])
    columns = {name: random.normal(size=len(y)) + 10 * (y == name) for name in [*sizes, "noise"]}
    return pd.DataFrame(columns).round(4), y


def joined(X, y, more_X, more_y):
    return pd.concat([X, more_X], ignore_index=True), np.append(y, more_y)


def picks_of(X, y, *names, **options):
    """Make a selection of just these columns."""
    return iv.select(X, y, **{"method": "jmi", "k": len(names), "include": names} | options)
