"""How long each selector takes on the held-out data sets, whose errors `quality` measures."""

import time
import warnings
from functools import partial
from importlib import import_module

from common import print_header, print_row
from joblib import Parallel, delayed
from quality import OURS, select
from quality_peers import PEERS, SIZES, elimination
from quality_sets import HELD_OUT, splits, training_and_test
from scipy.stats import gmean

K = max(SIZES)

SELECTORS = {method: partial(select, method=method, k=K, jobs=1) for method in OURS} | PEERS
SELECTORS["Elimination"] = partial(elimination, sizes=[K])


def _processor_seconds(selector, rows):
    start = time.process_time()
    selector(rows)
    return time.process_time() - start


def _every_selector(name):
    """Time one run of each. Neither a peer's import nor the loading of our kernels counts."""
    for peer in ("boruta", "mrmr"):
        import_module(peer)
    rows = training_and_test(splits(name)[0])[0]
    times = []
    with warnings.catch_warnings(action="ignore"):
        for title, selector in SELECTORS.items():
            if title not in PEERS:
                selector(rows)
            times.append(_processor_seconds(selector, rows))
    return times


def seconds():
    """Each selector gets one core, since not all of the peers can use more. Data sets run side by side."""
    times = Parallel(n_jobs=-1)(delayed(_every_selector)(name) for name in HELD_OUT)
    print_header(f"Seconds to pick {K} columns", *SELECTORS)
    for name, row in zip([*HELD_OUT, "Geometric mean"], [*times, gmean(times)], strict=True):
        print_row(name, *(f"{each:.3g}" for each in row))
