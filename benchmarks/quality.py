"""How good the picks of `residual` are, and how long they take, beside those of other selectors."""

import os
from functools import cache, partial

import numpy as np
from common import print_header, print_row, timed
from quality_peers import SIZES, boosted_error, elimination, forest_error, peer_picks, rfecv
from quality_sets import HELD_OUT, TUNING, Split, splits, training_and_test, whole
from scipy.stats import gmean

import ironsieve as iv

EVERY_SET = TUNING | HELD_OUT
TIMED_SETS = "NSL-KDD UNSW-NB15 spambase optical madelon BASEHOCK cpu_act pol allhypo musk sonar".split()
PRICED_SETS = ["KDD Cup 99", "ionosphere", "pol", "allhypo", "pendigits", "fri_c3", "australian", "a1a"]
THREADS = len(os.sched_getaffinity(0))
FEW_ROWS, EVERY_ROW = 4000, 10**9


def select(rows, **options):
    task = "regression" if rows.regression else "classification"
    return iv.select(rows.X, rows.y, categorical=rows.categorical, task=task, **options).indices


def _groups():
    small = [name for name in EVERY_SET if len(whole(name).y) < 1000]
    for title, names in (
        ("sets in all", EVERY_SET),
        ("sets used for tuning", TUNING),
        ("sets held out", HELD_OUT),
        ("sets under 1,000 rows", small),
    ):
        yield f"{len(names)} {title}", names


@cache
def _default_answer(name):
    """The error beside that of all columns, and the columns beside all and beside RFECV's, over the splits."""
    width, measured = whole(name).X.shape[1], []
    for split in splits(name, FEW_ROWS):
        picks = sorted(select(training_and_test(split)[0]))
        errors = boosted_error(split, picks), boosted_error(split, list(range(width)))
        measured.append([*errors, max(1, len(picks)), len(peer_picks("rfecv", split))])
    own, with_all, size, theirs = np.mean(measured, axis=0)
    return own / with_all, size / width, size / theirs


def default_answer():
    print_header("Data", "Error / all columns", "Worst set", "Columns kept", "Columns / RFECV")
    for title, names in _groups():
        error, share, beside = gmean(list(map(_default_answer, names)))
        worst = max(names, key=_default_answer)
        print_row(
            title,
            f"{error:.3f}",
            f"{_default_answer(worst)[0]:.2f} ({worst})",
            f"{share:.0%}",
            f"{beside:.2f}",
        )


def default_seconds():
    """Both get every core and the first split of each set."""
    ratios = {}
    for name in EVERY_SET:
        rows = training_and_test(Split(name, 0, FEW_ROWS))[0]
        ours = min(timed(partial(select, rows))[1] for _ in range(2))
        ratios[name] = timed(partial(rfecv, rows, THREADS))[1] / ours
    print_header("Data", "RFECV's time / ours", "Worst set")
    for title, names in _groups():
        worst = min(names, key=ratios.get)
        print_row(title, f"{gmean([ratios[name] for name in names]):.1f}", f"{ratios[worst]:.1f} ({worst})")


@cache
def _errors(selector, name):
    """The test error at each size, in the mean over both judges and every split."""
    errors = []
    for split in splits(name):
        rows = training_and_test(split)[0]
        chosen = (
            peer_picks(selector, split)
            if selector == "elimination"
            else {k: select(rows, method=selector, k=k) for k in SIZES}
        )
        for judge in (forest_error, partial(boosted_error, trees=40, rate=0.2)):
            errors.append([judge(split, sorted(chosen[k])) for k in SIZES])
    return np.mean(errors, axis=0)


def fixed_size():
    print_header("Data", "Error / elimination's", "Error / JMI's")
    for title, names in _groups():
        ratios = (
            [_errors("residual", name) / _errors(peer, name) for name in names]
            for peer in ("elimination", "jmi")
        )
        print_row(title, *(f"{gmean(each, axis=None):.3f}" for each in ratios))


def seconds(k=8):
    """Both get every core and 70% of all rows. The fastest of three runs counts."""
    speedups = []
    print_header("Data set", "`residual`, s", "Elimination, s", "Elimination / ours")
    for name in TIMED_SETS:
        rows = training_and_test(Split(name, 0, EVERY_ROW))[0]
        runs = partial(select, rows, k=k), partial(elimination, rows, THREADS, [k])
        ours, theirs = (min(timed(run)[1] for _ in range(3)) for run in runs)
        speedups.append(theirs / ours)
        print_row(name, f"{ours:.3f}", f"{theirs:.3f}", f"{speedups[-1]:.1f}")
    print_row("Geometric mean", "", "", f"{gmean(speedups):.1f}")


def _priced_errors(name, seed):
    """The errors with our picks, with the plain order cut at the budget, and with cost-efficient boosting."""
    split = Split(name, seed, FEW_ROWS)
    rows = training_and_test(split)[0]
    costs = np.random.default_rng(seed).lognormal(size=rows.X.shape[1])
    budget = 4 * costs.mean()
    order = select(rows, k=min(len(costs), 24))
    choices = (
        select(rows, costs=dict(enumerate(costs.tolist())), max_cost=budget),
        order[: np.searchsorted(costs[order].cumsum(), budget, "right")],
        peer_picks("cost_efficient", split, costs, budget),
    )
    return [boosted_error(split, sorted(picks)) for picks in choices]


def costs(names=PRICED_SETS):
    print_header("Data set", "Error / plain order's", "Error / cost-efficient boosting's")
    ratios = []
    for name in names:
        ours, *others = np.mean([_priced_errors(name, seed) for seed in range(3)], axis=0)
        ratios.append(ours / np.array(others))
        print_row(name, *(f"{each:.2f}" for each in ratios[-1]))
    print_row("Geometric mean", *(f"{each:.2f}" for each in gmean(ratios)))
