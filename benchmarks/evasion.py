"""How many disguised attacks LightGBM detects with ten plain picks, and with ten picks for an attacker."""

from functools import partial

import numpy as np
import pandas as pd
from common import DATA, best_seconds, print_header, print_row
from lightgbm import LGBMClassifier

import ironsieve as iv

# The path, how to read it, and the harmless class.
TUNED_ON = {
    "NSL-KDD": ("ids/KDDTrain+_20Percent.txt.gz", {}, "normal"),
    "UNSW-NB15": ("ids/UNSW_NB15_training-set.zip", {}, 0),
    "spambase": ("uci/spambase.csv.gz", {"label": -1}, 0),
}
OTHERS = {
    "CIC-IDS2017": ("ids/cicids2017_improved", {}, "BENIGN"),
    "mushroom": ("uci/mushroom.csv.gz", {"label": -1}, 0),
    "breast cancer": ("uci/breast-cancer-wisc-diag.csv", {"label": -1}, 0),
    "splice": ("uci/molec-biol-splice.csv.gz", {"label": -1}, 2),
    "ring": ("pmlb/ring.tsv.gz", {"label": "target"}, 0),
    "pendigits": ("pmlb/pendigits.tsv.gz", {"label": "target"}, 0),
}
SEEDS = (10, 11, 12)
ROWS, PICKS, REWRITES, FALSE_ALARMS = 12_000, 10, 2, 0.02
VALUES, PARTS, SIMPLE_ATTACKS, STRONG_ATTACKS = 8, 8, 600, 150


def numbers(path, options, harmless):
    """X as floats, whether each row is an attack, and the columns whose numbers stand for names."""
    table = iv.read(DATA / path, **options)
    frame = table.X.to_pandas()
    names = [place for place, kind in enumerate(frame.dtypes) if not pd.api.types.is_numeric_dtype(kind)]
    for place in names:
        frame.isetitem(place, pd.factorize(frame.iloc[:, place])[0])
    return frame.to_numpy(float).clip(-1e30, 1e30), (table.y != harmless).astype(int), names


def fitted(X, y, disguised):
    rows, labels = np.vstack([X, disguised]), np.append(y, np.ones(len(disguised), int))
    return partial(LGBMClassifier(verbose=-1).fit(rows, labels).booster_.predict, raw_score=True)


def randomly_disguised(X, y, random):
    """A copy of each attack row, in which 1.5 cells on average are those of one harmless row."""
    attacks = X[y == 1]
    donors = random.choice(X[y == 0], len(attacks))
    return np.where(random.random(attacks.shape) < 1.5 / X.shape[1], donors, attacks)


def under_simple_attack(suspicion, X, y, harmless, seed):
    """The shares detected before and after each row rewrites its best cells in turn, to the best of eight values."""
    random, threshold = np.random.default_rng(seed), np.quantile(suspicion(X[y == 0]), 1 - FALSE_ALARMS)
    caught, is_set = [], np.eye(X.shape[1], dtype=bool)[:, None]
    for rows in np.array_split(X[y == 1][:SIMPLE_ATTACKS], PARTS):
        values, least = random.choice(harmless, VALUES), suspicion(rows)
        for _ in range(REWRITES):
            tried = np.where(is_set, values, rows[:, None, None]).reshape(len(rows), -1, X.shape[1])
            scores = suspicion(tried.reshape(-1, X.shape[1])).reshape(len(rows), -1)
            rows, least = (
                tried[np.arange(len(rows)), scores.argmin(axis=1)],
                np.minimum(least, scores.min(axis=1)),
            )
        caught += list(least > threshold)
    return np.mean(suspicion(X[y == 1]) > threshold), np.mean(caught)


def measured(X, y, names, seed, rewrites):
    random = np.random.default_rng(seed)
    order = random.permutation(len(y))[:ROWS]
    train, test = np.split(order, [2 * len(order) // 3])
    picked = iv.select(X[train], y[train], k=PICKS, rewrites=rewrites, categorical=names)
    own, later = picked.transform(X[train]), picked.transform(X[test])
    simple = partial(under_simple_attack, X=later, y=y[test], harmless=own[y[train] == 0], seed=seed)
    exported = iv.evade(picked, X[train], y[train], rewrites=REWRITES, most_attacks=1).rows
    hardened = fitted(own, y[train], picked.transform(exported))
    design = {"rewrites": REWRITES, "false_alarms": FALSE_ALARMS, "most_attacks": STRONG_ATTACKS}
    strong = iv.evade(picked, X[test], y[test], model=hardened, **design)
    at_random = simple(fitted(own, y[train], randomly_disguised(own, y[train], random)))
    return *at_random, *simple(hardened), strong.detected[-1]


def detection(sets):
    hardening = (
        "Hardened at random: no attack",
        "simple",
        "Hardened with `rows`: no attack",
        "simple",
        "`evade`",
    )
    print_header("Data", "Picks", *hardening)
    for name, source in sets.items():
        data = numbers(*source)
        for title, rewrites in ("plain", None), (f"`rewrites={REWRITES}`", REWRITES):
            shares = np.mean([measured(*data, seed, rewrites) for seed in SEEDS], axis=0)
            print_row(name, title, *(f"{100 * share:.1f}" for share in shares))


def tuned():
    detection(TUNED_ON)


def others():
    detection(OTHERS)


def speed():
    print_header("Data", "Plain `select`, seconds", f"With `rewrites={REWRITES}`", "Ratio")
    for name, (path, options, harmless) in TUNED_ON.items():
        table = iv.read(DATA / path, benign=harmless, **options)
        for k in (PICKS, "auto"):
            plain, robust = (
                best_seconds(partial(iv.select, table, k=k, rewrites=rewrites))
                for rewrites in (None, REWRITES)
            )
            print_row(f"{name}, k={k}", f"{plain:.2f}", f"{robust:.2f}", f"{robust / plain:.1f}")
