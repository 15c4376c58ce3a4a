"""Data and timing that the benchmarks share."""

import time
from pathlib import Path

import numpy as np

import ironsieve as iv

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def best_seconds(function):
    """The fastest of the runs that start within a second, or of 100. praznik.R does the same.

    A shared machine only ever adds time, so the fastest run is the most repeatable.
    """
    function()
    times = []
    while sum(times) < 1 and len(times) < 100:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def planted_floats(rows, columns, seed=0):
    """Normal noise and two classes. In a random tenth of the columns the class shifts the mean by 0 to 1."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows)
    X = random.standard_normal((rows, columns))
    for column in random.choice(columns, columns // 10, replace=False):
        X[:, column] += random.random() * y
    return X, y


def equal_bins(X, bins):
    """Byte codes in equal-frequency bins."""
    codes = np.empty(X.shape, np.uint8, order="F")
    for column in range(X.shape[1]):
        values = np.ascontiguousarray(X[:, column])
        codes[:, column] = np.searchsorted(np.quantile(values, np.arange(1, bins) / bins), values)
    return codes


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def paper_sets():
    """Name, X, y and k."""
    for path in sorted((DATA / "paper").glob("*.csv")):
        if not path.name.endswith(".poison.csv"):
            table = iv.read(path, -1)
            yield path.stem, table.X, table.y, 0.3


def real_sets():
    for name, path, options in (
        ("NSL-KDD 20%", "ids/KDDTrain+_20Percent.txt.gz", {"benign": "normal"}),
        ("spambase", "uci/spambase.csv.gz", {"label": -1}),
    ):
        table = iv.read(DATA / path, **options)
        yield name, table.X, table.y, 12
    yield from paper_sets()
