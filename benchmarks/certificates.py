"""How tight the certificates are. Any poison within a proved radius stops the run."""

import statistics
from functools import partial

from common import DATA, print_header, print_row, timed

import ironsieve as iv

METHODS = ["mim", "jmi", "mrmr"]
SETS = {
    "NSL-KDD 20%": ("ids/KDDTrain+_20Percent.txt.gz", {"benign": "normal"}),
    "spambase": ("uci/spambase.csv.gz", {"label": -1, "benign": 0}),
}


def tightness(k=12):
    print_header("Data", *METHODS, "Sum of JMI's radii", "JMI, seconds")
    for name, (path, reading) in SETS.items():
        table = iv.read(DATA / path, **reading)
        iv.certify(table, method="jmi", k=2, effort=0.1)
        for route, like in (("default", None), ("`like=`", iv.select(table, method="jmi", k=k))):
            proofs = {
                method: timed(partial(iv.certify, table, method=method, k=k, like=like)) for method in METHODS
            }
            cells = []
            for proof, _ in proofs.values():
                assert all(evicted is None or safe < evicted for safe, evicted in proof.brackets), "VIOLATION"
                ratios = [evicted / safe for safe, evicted in proof.brackets if safe >= 10 and evicted]
                cells.append(f"{statistics.median(ratios):.2f} ({len(ratios)})" if ratios else "-")
            jmi, seconds = proofs["jmi"]
            print_row(f"{name}, {route}", *cells, f"{sum(jmi.safe_up_to):,}", f"{seconds:.1f}")
