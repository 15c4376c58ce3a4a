"""Whole `select` calls beside praznik's, on the same cores."""

import statistics
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import scipy.io
from common import DATA, RSCRIPT, equal_bins, planted_floats, print_header, print_row, timed

import ironsieve as iv
from ironsieve.parallel.threads import Workers
from ironsieve.table.loading import as_data
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem

SHAPES = [
    (2_000, 500, 10, 50),
    (1_000_000, 40, 10, 12),
    (100_000, 1_000, 10, 20),
    (200, 20_000, 5, 50),
    (20_000, 5_000, 2, 50),
]
METHODS = ["jmi", "mrmr", "disr"]
SECONDS = 0.2  # For which each side repeats a short call.


def synthetic(shapes, binned=True):
    for rows, columns, bins, k in shapes:
        X, y = planted_floats(rows, columns)
        yield f"{rows:,} x {columns:,}, {bins} bins, k = {k}", equal_bins(X, bins) if binned else X, y, k


def real():
    def binned(*source):
        data = as_data(*source)
        problem = Problem(data, Preparation.of(data, {"bins": 10}), Workers(1))
        return problem.sample.codes.narrow, data.label.partition.codes.astype(int)

    nsl_kdd = DATA / "ids/KDDTrain.zip"
    yield "NSL-KDD, 2 classes, k = 12", *binned(iv.read(nsl_kdd, benign="normal"), None), 12
    yield "NSL-KDD, 23 classes, k = 12", *binned(iv.read(nsl_kdd), None), 12
    yield "KDD Cup 99, 23 classes, k = 12", *binned(iv.read(DATA / "ids/kddcup.data_10_percent.gz"), None), 12
    madelon, basehock = (scipy.io.loadmat(DATA / f"wide/{name}.mat") for name in ("madelon", "BASEHOCK"))
    yield "madelon, k = 50", *binned(madelon["X"], madelon["Y"]), 50
    yield "BASEHOCK as it is, k = 50", basehock["X"], basehock["Y"].ravel().astype(int), 50


def fastest(call):
    times = []
    while sum(times) < SECONDS:
        times.append(timed(call)[1])
    return min(times)


def praznik(X, y, k, methods):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(y.astype(np.int32).tobytes() + X.tobytes(order="F"))
        kind = "codes" if X.dtype == np.uint8 else "floats"
        sizes = map(str, [*X.shape, k, Workers().count, SECONDS])
        command = [RSCRIPT, Path(__file__).with_name("praznik.R"), path, kind, *sizes, *methods]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return {
        method: (float(seconds), list(map(int, picks))) for method, seconds, *picks in map(str.split, lines)
    }


def compare(title, cases, methods, bins):
    """Each cell: praznik's time, then how many times faster we are on row- and column-major input."""
    print_header(title, *methods)
    ratios = defaultdict(list)
    for name, X, y, k in cases:
        theirs = praznik(X, y, k, methods)
        layouts = np.ascontiguousarray(X), np.asfortranarray(X)
        cells = []
        for layout in layouts:  # Loads the kernels.
            iv.select(layout, y, method="jmi", k=2, bins=bins)
        for method, (seconds, picks) in theirs.items():
            calls = [partial(iv.select, layout, y, method=method, k=k, bins=bins) for layout in layouts]
            by_rows, by_columns = (seconds / fastest(call) for call in calls)
            ratios[method] += [by_rows, by_columns]
            differs = bins is None and calls[0]().indices != picks
            cells.append(f"{seconds * 1000:,.1f} ms: {by_rows:.1f}x, {by_columns:.1f}x{' *' * differs}")
        print_row(name, *cells)
    print_row("Geometric mean", *(f"{statistics.geometric_mean(ratios[method]):.1f}x" for method in methods))


def codes():
    compare("Ready codes", chain(synthetic(SHAPES), real()), METHODS, bins=None)


def floats():
    compare("Raw floats", synthetic(SHAPES, binned=False), METHODS, bins="auto")
