"""The time of `validate` with no options."""

import time

import pandas as pd
from common import DATA, planted_floats, print_header, print_row
from lightgbm import LGBMClassifier

import ironsieve as iv


def costs(function):
    """Seconds on the clock, and seconds of all processors together."""
    clock, processors = time.perf_counter(), time.process_time()
    function()
    return time.perf_counter() - clock, time.process_time() - processors


def times(tall_rows=400_000):
    unsw = iv.read(DATA / "ids/UNSW_NB15_training-set.zip")
    flows = unsw.X.to_pandas()
    flows = flows.astype(dict.fromkeys(flows.select_dtypes(exclude="number"), "category"))
    X, y = planted_floats(tall_rows, 17, seed=27)
    tall = pd.DataFrame(X.round(4)).add_prefix("f")
    tables = {"UNSW-NB15": (flows, unsw.y), "Normal noise with one shifted column": (tall, y)}
    print_header("table", "rows x columns", "seconds", "CPU-seconds", "one LightGBM fit", "in LightGBM fits")
    for name, (X, y) in tables.items():
        iv.validate(X[::40], y[::40], progress=False)  # Loads the compiled code.
        seconds, processors = costs(lambda X=X, y=y: iv.validate(X, y, progress=False))
        fit = min(costs(lambda X=X, y=y: LGBMClassifier(verbose=-1).fit(X, y))[0] for _ in range(3))
        shape = f"{len(X):,} x {X.shape[1]}"
        print_row(name, shape, f"{seconds:.1f}", f"{processors:.1f}", f"{fit:.2f} s", f"{seconds / fit:.1f}")
