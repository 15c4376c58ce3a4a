"""How good the picks of `residual` are, and how long they take, beside those of other selectors."""

import os
from functools import cache, partial

import numpy as np
from common import print_header, print_row, timed
from quality_peers import PEERS, SIZES, boosted_error, elimination, forest_error, gain, peer_picks
from quality_sets import HELD_OUT, TUNING, Split, splits, training_and_test, whole
from scipy.stats import gmean

import ironsieve as iv

OURS = ("residual", "jmi")
SELECTORS = (*OURS, *PEERS)
TIMED_SETS = "NSL-KDD UNSW-NB15 spambase optical madelon BASEHOCK cpu_act pol allhypo musk sonar".split()
EVERY_ROW = 10**9


def select(rows, method, k, **options):
    task = "regression" if rows.regression else "classification"
    return iv.select(
        rows.X, rows.y, method=method, k=k, categorical=rows.categorical, task=task, **options
    ).indices


def picks(selector, split):
    if selector in PEERS:
        return peer_picks(selector, split)
    training = training_and_test(split)[0]
    return {k: select(training, selector, k) for k in SIZES}


@cache
def errors(selector, name):
    """The test error at each size, in the mean over both judges and every split."""
    return np.mean(
        [
            [judge(split, sorted(chosen[k])) for k in SIZES]
            for split in splits(name)
            for chosen in [picks(selector, split)]
            for judge in (forest_error, boosted_error)
        ],
        axis=0,
    )


def _ratios(names, selector):
    return np.array([errors("residual", name) / errors(selector, name) for name in names])


def summary():
    print_header("Error of `residual`, as a ratio to that of", *SELECTORS[1:])
    every = TUNING | HELD_OUT
    large = [name for name in every if len(whole(name).y) >= 1000]
    for title, names in (
        ("sets used for tuning", TUNING),
        ("sets held out", HELD_OUT),
        ("sets of 1,000 rows or more", large),
        ("smaller sets", [name for name in every if name not in large]),
        ("sets in all", every),
    ):
        print_row(
            f"{len(names)} {title}",
            *(f"{gmean(_ratios(names, each), axis=None):.3f}" for each in SELECTORS[1:]),
        )
    for place, k in enumerate(SIZES):
        print_row(f"k = {k}", *(f"{gmean(_ratios(every, each)[:, place]):.3f}" for each in SELECTORS[1:]))


def each_set():
    print_header("Data set", "Rows x columns", *SELECTORS, "Ratio to the best peer")
    for name in TUNING | HELD_OUT:
        rows = whole(name)
        means = {each: gmean(errors(each, name)) * (1 if rows.regression else 100) for each in SELECTORS}
        print_row(
            f"{name} (held out)" if name in HELD_OUT else name,
            "{:,} x {:,}".format(*rows.X.shape),
            *(f"{mean:.2f}" for mean in means.values()),
            f"{means['residual'] / min(means[peer] for peer in PEERS):.2f}",
        )


def unsw():
    """The errors of 8 picks and of all columns, on 70% of all rows, in the mean over three splits."""
    print_header("Columns", "Forest, %", "Boosted model, %")
    every_split = [Split("UNSW-NB15", seed, EVERY_ROW) for seed in range(3)]
    width = whole("UNSW-NB15").X.shape[1]
    choices = {f"8 by `{method}`": partial(select, method=method, k=8) for method in OURS}
    for title, choose in (choices | {f"All {width}": lambda _: range(width)}).items():
        chosen = {split: sorted(choose(training_and_test(split)[0])) for split in every_split}
        means = [
            np.mean([judge(*each) for each in chosen.items()]) for judge in (forest_error, boosted_error)
        ]
        print_row(title, *(f"{100 * mean:.2f}" for mean in means))


def seconds(k=8):
    """Every selector gets every core and 70% of all rows. The faster of two runs counts."""
    threads, speedups = len(os.sched_getaffinity(0)), []
    print_header(
        "Data set",
        "`residual`, s",
        "One LightGBM fit, s",
        "Elimination, s",
        "Fit / ours",
        "Elimination / ours",
    )
    for name in TIMED_SETS:
        rows = training_and_test(Split(name, 0, EVERY_ROW))[0]
        select(rows, "residual", k)
        runs = (
            partial(select, rows, "residual", k),
            partial(gain, rows, threads),
            partial(elimination, rows, threads, [k]),
        )
        ours, *theirs = (min(timed(run)[1] for _ in range(2)) for run in runs)
        speedups.append(np.divide(theirs, ours))
        print_row(
            name, *(f"{each:.3f}" for each in (ours, *theirs)), *(f"{each:.1f}" for each in speedups[-1])
        )
    print_row("Geometric mean", "", "", "", *(f"{each:.1f}" for each in gmean(speedups)))
