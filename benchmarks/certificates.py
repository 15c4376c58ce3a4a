"""How tight and how quick the certificates are. Any poison within a proved radius stops the run."""

import statistics
import time
from collections import defaultdict

from common import DATA, print_header, print_row, real_sets

import ironsieve as iv

METHODS = ["mim", "jmi", "mrmr"]


def checked(X, y, **options):
    proof = iv.certify(X, y, **options)
    assert all(evicted is None or safe < evicted for safe, evicted in proof.brackets), "VIOLATION"
    return proof


def median_of(ratios):
    return f"{statistics.median(ratios):.2f} ({len(ratios)})" if ratios else "-"


def tightness():
    """Median evicted_by / safe_up_to over the features with a radius of 10 or more, and how many those are."""
    print_header("Data", *(f"{method}, {bins}" for bins in ("frozen", "default") for method in METHODS))
    pooled, shown = defaultdict(list), []
    for name, X, y, k in real_sets():
        cells = []
        for kind, bins in enumerate([iv.fit_bins(X, y), "auto"]):
            for method in METHODS:
                small = (
                    len(y) < 1000
                )  # Where no radius reaches 10, the attacks would add nothing to the table.
                proof = iv.certify(X, y, method=method, k=k, bins=bins, witnesses=False) if small else None
                if not small or max(proof.safe_up_to) >= 10:
                    proof = checked(X, y, method=method, k=k, bins=bins)
                ratios = [evicted / safe for safe, evicted in proof.brackets if safe >= 10 and evicted]
                pooled[kind, method] += ratios
                cells.append(median_of(ratios))
                shown += [proof] * (name.startswith("NSL") and kind and method == "jmi")
        print_row(name, *cells)
    print_row("All features together", *map(median_of, pooled.values()))
    print_header("NSL-KDD 20%, JMI, default bins", "Safe up to", "Evicted by")
    for name, bracket in zip(shown[0].names, shown[0].brackets, strict=True):
        print_row(name, *bracket)


def speed():
    table = iv.read(DATA / "ids/KDDTrain.zip", benign="normal")
    print_header("KDDTrain+, JMI, k = 12", "Seconds")
    for name, witnesses in (("Proofs", False), ("Proofs and witnesses", True)):
        start = time.perf_counter()
        checked(table, None, k=12, witnesses=witnesses)
        print_row(name, f"{time.perf_counter() - start:.1f}")
