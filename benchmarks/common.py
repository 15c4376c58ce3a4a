"""Data and timing that the benchmarks share."""

import os
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ironsieve as iv

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
IRONSIEVE = str(Path(sys.executable).with_name("ironsieve"))
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def process(command, **options):
    """Through GNU time, since a child of this process would inherit its peak memory."""
    command = ["time", "--format=%M", *command]
    done, seconds = timed(lambda: subprocess.run(command, capture_output=True, text=True, **options))
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Run(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6, done.stdout)


def machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    packages = "ironsieve numpy numba pyarrow scikit-learn lightgbm boruta ipss".split()
    praznik = process([RSCRIPT, "-e", "cat(format(packageVersion('praznik')))"]).output
    print(
        f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Linux, Python {sys.version.split()[0]}."
    )
    print(*(f"{name} {version(name)}," for name in packages), f"praznik {praznik}.")


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def best_seconds(function):
    """The fastest of the runs that start within a second, or of 100. praznik.R does the same.

    A shared machine only ever adds time, so the fastest run is the most repeatable.
    """
    function()
    times = []
    while sum(times) < 1 and len(times) < 100:
        times.append(timed(function)[1])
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
