"""The attacks' strength, and the paper's experiment beside its published numbers."""

import statistics
from functools import partial

import pandas as pd
from common import DATA, paper_sets, print_header, print_row, timed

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

    replayed = indexed(paper.as_published(DATA / "paper", 15, 0, None))[theirs.columns]
    gaps = (replayed - theirs).abs().groupby("method").mean().mean(axis=1)
    print_header("Replayed", *NAMES)
    print_row(
        "Mean distance from all published figures", *(f"{gaps[method]:.3f}" for method in NAMES.values())
    )

    described = dict(list(indexed(paper.as_described(DATA / "paper", 15, 0, None)).groupby("attack")))
    shown = {
        "similarity": ["lasso", "unoptimised", "flip", "noise", "clean"],
        "consistency": ["lasso", "clean"],
    }
    for measure, attacks in shown.items():
        print_header(measure.capitalize(), *NAMES)
        runs = {"Published": theirs, "Replayed": replayed} | {
            f"`{name}`": described[name] for name in attacks
        }
        for name, rows in runs.items():
            means = rows[f"{measure}_kuncheva"].groupby(["method", "ratio"]).mean()
            print_row(
                name, *(f"{means[method, 0.05]:.2f}/{means[method, 0.2]:.2f}" for method in NAMES.values())
            )


def strength():
    methods = ("mim", "mrmr", "jmi", "disr")
    print_header("Similarity to the clean picks", *methods)
    for kind, ratio in (("clean", 0.2), ("flip", 0.2), ("lasso", 0.2), ("scramble", 0.05)):
        means = []
        for method in methods:
            poisons = [
                iv.attack(X, y, kind=kind, ratio=ratio, method=method, k=k) for _, X, y, k in paper_sets()
            ]
            means.append(
                statistics.fmean(
                    iv.stability.nogueira([p.before, p.after], p.before.columns) for p in poisons
                )
            )
        print_row(f"`{kind}` at {ratio:.0%}", *(f"{mean:.2f}" for mean in means))


def audit():
    table = iv.read(NSL_KDD, benign="normal")
    iv.audit(
        table.X.slice(0, 600), table.y[:600], methods="jmi", ratios=0.1, k=2, repeats=2, bootstraps=3, jobs=1
    )
    print_header("NSL-KDD 20%", "Seconds", "Worst case", "Harm in points (95% interval)")
    six = ["jmi", "mim", "mifs", "mrmr", "disr", "fisher"]
    for name, methods in (("Default: three methods", None), ("Six methods", six)):
        study, seconds = timed(partial(iv.audit, table, methods=methods, progress=False))
        worst = study.worst
        harm = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * end for end in worst.harm))
        print_row(
            name, f"{seconds:.0f}", f"`{worst.attack}` at {worst.ratio:.0%} against `{worst.method}`", harm
        )
