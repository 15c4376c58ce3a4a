"""Time and peak memory of a whole process that selects from a very sparse matrix. Linux only."""

import resource
import time

import numpy as np
import scipy.sparse
from common import print_header, print_row

import ironsieve as iv

if __name__ == "__main__":
    print_header("0.01% set, k = 50", "Seconds", "Peak MB of the process so far")
    for rows, columns in ((20_000, 100_000), (200_000, 100_000), (20_000, 1_000_000)):
        X = scipy.sparse.random_array((rows, columns), density=1e-4, format="csr", rng=0)
        y = np.arange(rows) % 2
        iv.select(X[:, :1000], y, k=2)
        start = time.perf_counter()
        iv.select(X, y, k=50)
        seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print_row(f"{rows:,} x {columns:,}", f"{seconds:.1f}", f"{peak:,.0f}")
