"""The attacks' strength, and the paper's experiment beside its published numbers."""

import statistics
import time
import tracemalloc

import numpy as np
import pandas as pd
from common import DATA, best_seconds, paper_sets, planted_floats, print_header, print_row

import ironsieve as iv
from ironsieve.poison.audit import paper

NAMES = {
    "MIM": "mim",
    "MIFS": "mifs",
    "mRMR": "mrmr",
    "DISR": "disr",
    "Relief": "relieff",
    "Fisher": "fisher",
}
MEASURES = {
    "dist_jaccard": "similarity_jaccard",
    "dist_kuncheva": "similarity_kuncheva",
    "consis_jaccard_adv": "consistency_jaccard",
    "consis_kuncheva_adv": "consistency_kuncheva",
}
NSL_KDD = DATA / "ids/KDDTrain+_20Percent.txt.gz"


def reproduction():
    theirs = pd.read_csv(DATA.parent / "reference/gupta-2021-results.csv").rename(columns=NAMES)
    theirs = theirs[theirs.metric.isin(MEASURES)].replace({"metric": MEASURES})
    theirs = theirs.melt(["dataset", "metric", "ratio"], var_name="method").pivot(
        index=["dataset", "method", "ratio"], columns="metric", values="value"
    )

    def indexed(rows):
        return pd.DataFrame(rows).set_index(["dataset", "method", "ratio"])

    replayed, scaled = (
        indexed(paper.as_published(DATA / "paper", 15, 0, None, scale))[theirs.columns]
        for scale in ("none", "range")
    )
    print_header("Mean distance from the published figures", *NAMES, "Relief, scaled")
    for measure in MEASURES.values():
        gaps, scaled_gaps = (
            (ours - theirs)[measure].abs().groupby("method").mean() for ours in (replayed, scaled)
        )
        print_row(measure, *(f"{gap:.3f}" for gap in [*gaps[list(NAMES.values())], scaled_gaps["relieff"]]))

    start = time.perf_counter()
    described = indexed(paper.as_described(DATA / "paper", 15, 0, None))
    seconds = time.perf_counter() - start
    runs = {"Published": theirs, "Replayed": replayed} | {
        f"As described: {attack}": rows
        for attack, rows in described.groupby("attack", sort=False)
        if attack != "none"
    }
    for measure in ("similarity_kuncheva", "consistency_kuncheva"):
        print_header(f"{measure} at 5% and 20%", *NAMES)
        for name, rows in runs.items():
            means = rows[measure].groupby(["method", "ratio"]).mean()
            print_row(
                name, *(f"{means[method, 0.05]:.2f}, {means[method, 0.2]:.2f}" for method in NAMES.values())
            )
    print(f"\nThe protocol as described took {seconds:.0f} s.")


def scramble():
    print_header("Mean Kuncheva similarity", "mim", "mrmr", "jmi", "disr")
    for kind, ratio in (("lasso", 0.2), ("scramble", 0.05)):
        means = []
        for method in ("mim", "mrmr", "jmi", "disr"):
            poisons = [
                iv.attack(X, y, kind=kind, ratio=ratio, method=method, k=k, seed=seed)
                for _, X, y, k in paper_sets()
                for seed in range(3)
            ]
            means.append(
                statistics.fmean(iv.stability.kuncheva(p.before, p.after, p.before.columns) for p in poisons)
            )
        print_row(f"`{kind}` at {ratio:.0%}", *(f"{mean:.2f}" for mean in means))


def evict():
    table = iv.read(NSL_KDD, benign="normal")
    print_header("Rows to evict each pick", *range(1, 13))
    for method in ("mim", "jmi"):
        for kind in ("evict", "flip"):
            targets = iv.select(table, method=method, k=12).names
            poisons = [
                iv.attack(table, kind=kind, target=name, ratio=0.25, least=True, method=method, k=12)
                for name in targets
            ]
            print_row(
                f"{method.upper()}, `{kind}`",
                *(f"{poison.rows:,}" if poison.succeeded else "-" for poison in poisons),
            )


def audit():
    start = time.perf_counter()
    iv.audit(iv.read(NSL_KDD, benign="normal"), progress=False)
    print(f"\nA default audit of NSL-KDD 20% took {time.perf_counter() - start:.0f} s.")


def relief():
    from fast_select import ReliefF

    print_header(
        "ReliefF, 10 neighbours, every row", "fast-select (s)", "Times faster", "Our peak MB", "Same top 10"
    )
    for rows, columns in ((500, 100), (2_000, 1_000), (5_000, 100), (20_000, 40)):
        X, y = planted_floats(rows, columns)
        peer = ReliefF(10, n_neighbors=10, backend="cpu")

        def ours(X=X, y=y):
            return iv.select(X, y, method="relieff", probes=len(y))

        seconds = best_seconds(lambda X=X, y=y, peer=peer: peer.fit(X, y))
        ratio = seconds / best_seconds(ours)
        tracemalloc.start()
        same = set(ours().indices) == set(np.argsort(-peer.feature_importances_)[:10])
        print_row(
            f"{rows:,} x {columns:,}",
            f"{seconds:.3f}",
            f"{ratio:.1f}",
            f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}",
            same,
        )
        tracemalloc.stop()
