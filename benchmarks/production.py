"""A selection in production: clean weeks, a search for poison that passes the gate, and speed."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from common import DATA, planted_floats, print_header, print_row, timed
from lightgbm import LGBMClassifier
from sklearn.model_selection import KFold, cross_val_score

import ironsieve as iv

sys.path.append(str(Path(__file__).parents[1] / "tests" / "production"))
from poison_search import STORIES, search

WEEKS = 10
TRAFFIC = {
    "IoT-23": ("ids/iot23_34-1_conn.log.labeled.gz", {"label": "label", "benign": "Benign"}, "ts"),
    "CIC-IDS2017": ("ids/cicids2017_improved", {"benign": "BENIGN"}, "Timestamp"),
    "KDD Cup 99": ("ids/kddcup.data_10_percent.gz", {"benign": "normal", "dedupe": True}, None),
    "UNSW-NB15": ("ids/UNSW_NB15_training-set.zip", {"label": "attack_cat", "benign": "Normal"}, None),
    "NSL-KDD*": ("ids/KDDTrain.zip", {"benign": "normal"}, None),
    "NSL-KDD, test set*": ("ids/KDDTest+.txt.gz", {"benign": "normal"}, None),
    "CIC-IDS2017, by family*": ("ids/cicids2017_improved", {}, "Timestamp"),
}
"""Each with its column of times, for which the order of the file may stand. Nothing was tuned on the starred ones."""


def periods(name, weeks):
    """Give the first third of each family's rows in time, and then the others in weeks.

    Each attack in these captures ran for one short spell, so that most plain spans of time would hold one class.
    """
    path, options, clock = TRAFFIC[name]
    table = iv.read(DATA / path, **options)
    times = table.source_columns([clock])[clock].to_numpy() if clock else np.arange(table.rows)
    families, progress = table.labels(merge_attacks=False).partition.codes, np.empty(table.rows)
    for family in np.unique(families):
        rows = np.flatnonzero(families == family)
        progress[rows[times[rows].argsort(kind="stable")]] = np.arange(len(rows)) / len(rows)
    week = np.ceil((progress - 1 / 3) * 1.5 * weeks).clip(0)
    return [table.take(np.flatnonzero(week == number)) for number in range(weeks + 1)]


def lightgbm_shortfall(week, names):
    """A second opinion: how much more often LightGBM is wrong with the picks than with all columns."""
    X = week.X.to_pandas().apply(lambda column: column.factorize(sort=True)[0])
    model, folds = (
        LGBMClassifier(n_estimators=40, verbose=-1, n_jobs=1),
        KFold(3, shuffle=True, random_state=0),
    )
    with_all, with_picks = (
        cross_val_score(model, each.to_numpy(), week.y, cv=folds).mean() for each in (X, X[names])
    )
    return with_all - with_picks


def clean_weeks(names=TRAFFIC, weeks=WEEKS):
    header = "Passed", "Failed", "Inconclusive", "Not passed, though LightGBM finds the picks enough"
    print_header("Traffic", "Rows a week", *header, "Passed with `hostile=0.02`")
    for name in names:
        first, *later = periods(name, weeks)
        picked, found, needless, guarded = iv.select(first), Counter(), 0, 0
        for week in later:
            gate = iv.check(picked, week, suggest=False)
            found[gate.verdict] += 1
            guarded += iv.check(picked, week, hostile=0.02, suggest=False).passed
            if not gate.passed:
                needless += lightgbm_shortfall(week, picked.names) <= 0.01
                picked = iv.update(picked, week) if gate.verdict == "failed" else iv.select(week)
        verdicts = (found[each] for each in ("passed", "failed", "inconclusive"))
        print_row(name, f"{later[0].rows:,}", *verdicts, needless, guarded)


def poison_search(tries=100):
    print_header("The honest rows", "Tries", "Failed", "Inconclusive", "Refused", "Wins")
    for story in STORIES:
        with tempfile.TemporaryDirectory() as folder:
            found = search(story, tries, Path(folder), seed=2)
        verdicts = (found[each] for each in ("failed", "inconclusive", "refused", "passed"))
        print_row(story.__name__.replace("_", " ").capitalize(), tries, *verdicts)


def speed(rows=500_000):
    print_header("Table", "Picks", "Verdict", "`check`", "`update`")
    kdd = iv.read(DATA / "ids/kddcup.data_10_percent.gz", benign="normal")
    kdd = kdd.take(np.arange(kdd.rows)[-rows:])
    for name, table in (("KDD Cup 99", [kdd]), (f"{rows:,} x 50 floats", planted_floats(rows, 50))):
        for picked in (iv.select(*table), iv.select(*table, method="jmi", k=2)):
            picked.basis.memory()  # A saved selection has it.
            gate, seconds = timed(lambda picked=picked, table=table: iv.check(picked, *table))
            _, updating = timed(lambda picked=picked, table=table: iv.update(picked, *table))
            print_row(name, len(picked), gate.verdict, f"{seconds:.1f} s", f"{updating:.1f} s")
