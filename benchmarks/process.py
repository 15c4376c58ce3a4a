"""The command line as a whole process, and peak memory. Linux only."""

import ctypes
import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import DATA, IRONSIEVE, best_seconds, print_header, print_row, process

import ironsieve as iv

FILE = str(DATA / "ids/KDDTrain.zip")
SELECT = [IRONSIEVE, "select", FILE, "--benign", "normal"]
TINY = """
import timeit, numpy as np, ironsieve as iv
X = np.random.default_rng(0).normal(size=(300, 30))
y = X[:, :3].sum(axis=1) > 0
for rows, bins in ((X, "auto"), (np.digitize(X, [-0.4, 0.4]).astype(np.uint8), None)):
    print(min(timeit.repeat(lambda: iv.select(rows, y, method="jmi", k=8, bins=bins), number=1, repeat=500)))
"""


def start_up():
    print_header("Process", "Seconds", "Times a later run")
    with tempfile.TemporaryDirectory() as cache:
        run = partial(process, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        first, later = run(SELECT).seconds, best_seconds(lambda: run(SELECT))
    print_row("`select`, with an empty cache", f"{first:.1f}", f"{first / later:.1f}")
    print_row("`select`, later", f"{later:.2f}", "1")
    print_row("`--help`", f"{best_seconds(lambda: process([IRONSIEVE, '--help'])):.2f}", "")


def tiny_table():
    """RELEASED may name the `src` folder of an earlier release, to compare with."""
    print_header("Milliseconds for 8 of 30 columns in 300 rows", "Floats", "Codes")
    versions = {"This release": {}}
    if "RELEASED" in os.environ:
        versions["The release before"] = {"PYTHONPATH": os.environ["RELEASED"]}
    for name, settings in versions.items():
        seconds = process([sys.executable, "-c", TINY], env=os.environ | settings).output.split()
        print_row(name, *(f"{1000 * float(each):.2f}" for each in seconds))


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
    for rows, columns in ((1_000_000, 40), (200, 20_000), (10_000_000, 5)):
        y, codes = random.integers(0, 2, rows), random.integers(0, 10, (rows, columns), np.uint8)
        peaks = [
            extra_megabytes(partial(iv.select, X, y, method="jmi", k=5, bins=bins))
            for X, bins in ((np.asfortranarray(codes), None), (random.random((rows, columns)), "auto"))
        ]
        allowed = (2 * rows * columns + 32 * rows) / 1e6 + 100
        print_row(f"{rows:,} x {columns:,}", *(f"{megabytes:,.0f}" for megabytes in (allowed, *peaks)))
