"""How tight and how quick the certificates are. Any poison within a proved radius stops the run."""

import statistics
from collections import defaultdict
from functools import partial

from common import DATA, print_header, print_row, real_sets, timed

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
    """Whole `certify` calls with the default options."""
    tables = {
        "spambase": iv.read(DATA / "uci/spambase.csv.gz", label=-1),
        "KDDTrain+": iv.read(DATA / "ids/KDDTrain.zip", benign="normal"),
    }
    checked(tables["spambase"], None, k=3)
    print_header("JMI, k = 12", "Proofs, seconds", "Proofs and witnesses, seconds")
    for name, table in tables.items():
        calls = (partial(checked, table, None, k=12, witnesses=witnesses) for witnesses in (False, True))
        print_row(name, *(f"{timed(call)[1]:.1f}" for call in calls))


def traffic():
    """The radii on real traffic, with two classes and with every attack as a class of its own."""
    nsl_kdd, cic = (
        DATA / "ids/KDDTrain+_20Percent.txt.gz",
        sorted((DATA / "ids/cicids2017_improved").iterdir()),
    )
    print_header("Sum of the 12 radii", "mim", "jmi", "jmi, seconds")
    for name, table in {
        "NSL-KDD 20%, 2 classes": iv.read(nsl_kdd, benign="normal"),
        "NSL-KDD 20%, every class": iv.read(nsl_kdd),
        "UNSW-NB15": iv.read(DATA / "ids/UNSW_NB15_training-set.zip"),
        "CIC-IDS2017, 2 classes": iv.read(cic, benign="BENIGN"),
        "CIC-IDS2017, every class": iv.read(cic),
    }.items():
        prove = partial(iv.certify, table, k=12, witnesses=False)
        mim, (jmi, seconds) = prove(method="mim"), timed(prove)
        print_row(name, *(f"{sum(proof.safe_up_to):,}" for proof in (mim, jmi)), f"{seconds:.1f}")
