"""What `robust=True` wins back, what it costs, and how it fares against attacks that know of it."""

import statistics

import numpy as np
import pyarrow as pa
from common import print_header, print_row, real_sets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import ironsieve as iv
from ironsieve.io.arrow import is_text

METHODS = ["mim", "mrmr", "jmi", "disr"]


def appended(X, y, poison):
    return pa.concat_tables([X, poison.X]), np.append(y, poison.y)


def picks(X, y, k, **options):
    return [set(iv.select(X, y, method=method, k=k, **options).indices) for method in METHODS]


def similarity(before, after, X):
    return statistics.fmean(
        iv.stability.nogueira(pair, X.shape[1]) for pair in zip(before, after, strict=True)
    )


def accuracy(columns, train, test):
    def numbers(X):
        return np.column_stack([np.asarray(X.column(column)) for column in sorted(columns)])

    forest = RandomForestClassifier(30, random_state=0).fit(numbers(train[0]), train[1])
    return forest.score(numbers(test[0]), test[1])


def splits(X, y):
    for seed in range(2 if len(y) > 1000 else 5):
        parts = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=seed)
        yield seed, *parts


def defences(y, seed):
    trusted = np.random.default_rng(seed).permutation(len(y))[: max(30, len(y) // 20)]
    return [{}, {"robust": True}, {"trusted": trusted}]


def against_lasso():
    """Kuncheva similarity between a pipeline's selections without and with 20% added rows."""
    print_header(
        "Data", "Honest copies", "Lasso, no defence", "Robust", "Trusted", "Informed lasso, robust", "Trusted"
    )
    lines = []
    for name, X, y, k in real_sets():
        runs = []
        for seed, train, _ in splits(X, y):
            data, options = (X.take(train), y[train]), defences(y[train], seed)
            clean = [picks(*data, k, **each) for each in options]
            honest, naive, informed = (
                appended(*data, iv.attack(*data, kind=kind, ratio=0.2, k=k, seed=seed, robust=knows))
                for kind, knows in (("clean", False), ("lasso", False), ("lasso", True))
            )
            cases = [(honest, 0), (naive, 0), (naive, 1), (naive, 2), (informed, 1), (informed, 2)]
            runs.append(
                [similarity(clean[each], picks(*rows, k, **options[each]), X) for rows, each in cases]
            )
        lines.append(np.mean(runs, axis=0))
        print_row(name, *(f"{value:.2f}" for value in lines[-1]))
    control, attacked, *defended = np.mean(lines, axis=0)
    print_row(
        "Won back, in the mean",
        "",
        "",
        *(f"{(value - attacked) / (control - attacked):.0%}" for value in defended),
    )


def cost_on_clean_data():
    print_header("Data", "Rows distrusted", "With trusted", "Accuracy, no defence", "Robust", "Trusted")
    for name, X, y, k in real_sets():
        codes = pa.table(
            [c.combine_chunks().dictionary_encode().indices if is_text(c) else c for c in X.columns],
            X.column_names,
        )
        runs = []
        for seed, train, test in splits(X, y):
            selections = [
                iv.select(X.take(train), y[train], k=k, **each) for each in defences(y[train], seed)
            ]
            scores = [
                accuracy(each.indices, (codes.take(train), y[train]), (codes.take(test), y[test]))
                for each in selections
            ]
            runs.append([*(len(each.distrusted) / len(train) for each in selections[1:]), *scores])
        print_row(name, *(f"{value:.1%}" for value in np.mean(runs, axis=0)))


def against_evict():
    """The median rows that evict one of JMI's first six picks."""
    print_header("Data", "No defence", "Robust, informed attack", "Ratio")
    for name, X, y, k in real_sets():
        plain, robust = (
            statistics.median(
                iv.attack(X, y, target=index, k=k, robust=on).rows
                for index in iv.select(X, y, k=k, robust=on).indices[:6]
            )
            for on in (False, True)
        )
        print_row(name, plain, robust, f"{robust / plain:.1f}")
