"""The method `relevant` beside the F-test, Boruta and IPSS, on tables whose true columns are known."""

import numpy as np
from common import print_header, print_row, timed
from scipy.stats import false_discovery_control
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif

import ironsieve as iv

FDR = 0.1


def shifted(random, rows=100, columns=5000, true=50):
    """One class is higher by 0.9 standard deviations in the first columns."""
    X, y = random.standard_normal((rows, columns)), np.arange(rows) % 2
    X[:, :true] += 0.9 * y[:, None]
    return X, y, true


def mixed(random, rows=600, columns=500):
    """Of the first 20 columns, five each shift, spread, split in two or skew in one class."""
    X, y = random.standard_normal((rows, columns)), np.arange(rows) % 2
    shape = (rows // 2, 5)
    X[1::2, :5] += 0.35
    X[1::2, 5:10] *= 1.4
    X[1::2, 10:15] = 0.9 * random.choice([-1, 1], shape) + 0.44 * random.standard_normal(shape)
    X[1::2, 15:20] = random.exponential(size=shape) - 1
    return X, y, 20


def correlated(random, rows=200, columns=2000, true=50):
    """The columns come in blocks of 25, whose members correlate at 0.7. The first two blocks shift."""
    shared = random.standard_normal((rows, columns // 25)).repeat(25, axis=1)
    X, y = 0.7**0.5 * shared + 0.3**0.5 * random.standard_normal((rows, columns)), np.arange(rows) % 2
    X[:, :true] += 0.6 * y[:, None]
    return X, y, true


def ours(X, y):
    return iv.select(X, y, method="relevant", fdr=FDR).indices


def f_test(X, y):
    return np.flatnonzero(false_discovery_control(f_classif(X, y)[1]) <= FDR)


def boruta(X, y):
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=5, n_jobs=-1)
    return np.flatnonzero(BorutaPy(forest, n_estimators=100, max_iter=30, random_state=0).fit(X, y).support_)


def ipss(X, y):
    from ipss import ipss

    return ipss(X, y, selector="gb", target_fdr=FDR)["selected_features"]


def against_peers(tables=(shifted, mixed, correlated), seeds=range(100, 130)):
    ours(*mixed(np.random.default_rng(0))[:2])
    print_header("table", "method", "seeds", "true columns found", "share of false finds", "seconds")
    for table in tables:
        peers = {} if table is correlated else {"Boruta": boruta, "IPSS": ipss}
        for name, method in {"`relevant`": ours, "F-test": f_test, **peers}.items():
            runs = []
            for seed in seeds[:1] if name in peers else seeds:
                X, y, true = table(np.random.default_rng(seed))
                found, seconds = timed(lambda X=X, y=y, method=method: np.array(method(X, y)))
                runs.append((np.sum(found < true), np.sum(found >= true) / max(1, len(found)), seconds))
            right, false, seconds = np.mean(runs, axis=0)
            about = f"{table.__name__}, {X.shape[0]:,} x {X.shape[1]:,}"
            print_row(about, name, len(runs), f"{right:.1f} of {true}", f"{false:.2f}", f"{seconds:.3g}")
