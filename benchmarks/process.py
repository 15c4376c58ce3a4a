"""The command line as a whole process, and peak memory. Linux only."""

import ctypes
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, IRONSIEVE, best_seconds, print_header, print_row, process

import ironsieve as iv

FILE = str(DATA / "ids/KDDTrain.zip")
SELECT = [IRONSIEVE, "select", FILE, "--benign", "normal", "-k", "12"]
PANDAS = [
    sys.executable,
    "-c",
    f"import pandas, sklearn.feature_selection; pandas.read_csv({FILE!r}, header=None)",
]


def start_up():
    print_header("Process", "Seconds")
    with tempfile.TemporaryDirectory() as empty_cache:
        first = process(SELECT, env=os.environ | {"NUMBA_CACHE_DIR": empty_cache})
        print_row("`select`, first run ever", f"{first.seconds:.2f}")
    for name, command in (
        ("`select`", SELECT),
        ("Import pandas and scikit-learn, read the file", PANDAS),
        ("`--help`", [IRONSIEVE, "--help"]),
    ):
        print_row(name, f"{best_seconds(lambda command=command: process(command)):.2f}")


def resident_megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def extra_megabytes(function):
    """How far one call raises the resident memory, once the kernels are loaded."""
    function()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_megabytes("VmRSS")
    function()
    return resident_megabytes("VmHWM") - before


def memory():
    print_header("Peak MB beyond the input", "Allowed", "Codes", "Floats")
    random = np.random.default_rng(0)
    for rows, columns in (
        (1_000_000, 40),
        (100_000, 1_000),
        (200, 20_000),
        (20_000_000, 5),
    ):
        y, codes = random.integers(0, 2, rows), random.integers(0, 10, (rows, columns), np.uint8)
        peaks = [
            max(
                extra_megabytes(
                    lambda X=X, y=y, bins=bins, method=method: iv.select(X, y, method=method, k=5, bins=bins)
                )
                for method in ("jmi", "mrmr")
            )
            for X, bins in ((np.asfortranarray(codes), None), (random.random((rows, columns)), "auto"))
        ]
        allowed = (2 * rows * columns + 32 * rows) / 1e6 + 100
        print_row(f"{rows:,} x {columns:,}", *(f"{megabytes:,.0f}" for megabytes in (allowed, *peaks)))
