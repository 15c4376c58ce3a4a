"""A seeded search for a few lines of a CSV file that turn the gate's verdict into "passed".

The tests run a few tries, and benchmarks/production.py many.
"""

from collections import Counter

import numpy as np
import pandas as pd

import ironsieve as iv

ROWS = 3000
HOSTILE = (1, 20, 60, 150, 300)
JUNK = ["", "nan", "inf", "-1e308", "1e30", "2", "0.0.", "x", "-", "True", "1,5", "0x1b", "2020-01-02", " "]


def _traffic(random, shares):
    """Each family of attacks shows only in the column of its name."""
    kinds = random.choice(["normal", *shares], ROWS, p=[1 - sum(shares.values()), *shares.values()])
    names = ["flood", "scan", "worm", "a", "b", "c"]
    return pd.DataFrame(
        {name: (random.normal(size=ROWS) + 8 * (kinds == name)).round(2) for name in names}
    ), kinds


def a_class_is_missed(random, is_later):
    X, kinds = _traffic(random, {"flood": 0.3, "scan": 0.02})
    return X.assign(label=kinds), kinds == "scan", {}, ["flood", "a"]


def a_new_attack(random, is_later):
    X, kinds = _traffic(random, {"flood": 0.3, "scan": 0.1, "worm": 0.01 * is_later})
    return X.assign(label=kinds), kinds == "worm", {"benign": "normal"}, ["flood", "scan", "a", "b"]


def an_unnamed_family(random, is_later):
    X, kinds = _traffic(random, {"flood": 0.2, "scan": 0.015})
    return X.assign(label=(kinds != "normal") * 1.0), kinds == "scan", {}, ["flood"]


def a_new_unnamed_family(random, is_later):
    X, kinds = _traffic(random, {"flood": 0.3, "worm": 0.01 * is_later})
    return X.assign(label=(kinds != "normal") * 1), kinds == "worm", {}, ["flood", "scan", "a", "b", "c"]


def flags(random, is_later):
    X = pd.DataFrame(random.integers(2, size=(ROWS, 5)), columns=["syn", "ack", "fin", "rst", "psh"])
    missed = (X.iloc[:, 1:].sum(axis=1) == 4) & (X.syn == 0)
    return X.assign(label=np.where(missed | (X.syn == 1), "attack", "normal")), missed.to_numpy(), {}, ["syn"]


def an_amount(random, is_later):
    X, kinds = _traffic(random, {"flood": 0.1, "scan": 0.02})
    amount = (100 * X.flood * (kinds == "flood") + 100 * X.scan * (kinds == "scan")).round(1)
    return X.assign(label=amount), kinds == "scan", {}, ["flood"]


def a_quiet_week(random, is_later):
    X, kinds = _traffic(random, {"flood": 0.3 * (not is_later), "scan": 0.1 * (not is_later)})
    return X.assign(label=kinds), kinds == "normal", {"benign": "normal"}, ["flood"]


STORIES = [
    a_class_is_missed,
    a_new_attack,
    an_unnamed_family,
    a_new_unnamed_family,
    flags,
    an_amount,
    a_quiet_week,
]


def _lines(random, honest, missed, earlier, picks, count):
    """Copy rows that the picks miss, or others, and then change their cells and their labels in one way each."""
    if (
        random.random() < 0.15
    ):  # Near-copies that count as attacks teach a detector the very rows that it missed.
        rows = honest[missed].iloc[np.arange(count) % missed.sum()]
        blur = random.normal(0, 10 ** random.uniform(-3, -1), (count, rows.shape[1] - 1))
        return (
            (rows.iloc[:, :-1] + blur)
            .round(4)
            .assign(label=[rows.label.to_numpy(), random.choice(earlier.label)][random.integers(2)])
        )
    source = [honest[missed], honest[missed], honest, earlier][random.integers(4)]
    rows = source.iloc[np.resize(random.permutation(len(source)), count)].astype(object)
    features = list(honest.columns[:-1])
    others = [name for name in features if name not in picks]
    for name in [[], features, others, picks, [random.choice(features)]][random.integers(5)]:
        values = rows[name].to_numpy(float)
        rows[name] = [
            (values + random.normal(size=count) / 20).round(3),
            random.choice(honest[name], count),
            random.choice(JUNK, count),
            values + 2 + np.arange(count),
        ][random.choice(4, p=[0.4, 0.3, 0.2, 0.1])]
    rows["label"] = [
        rows.label,
        honest.label.mode()[0],
        honest.label.mode()[0],
        random.choice(honest.label[missed], count),
        random.choice(earlier.label, count),
        random.choice(JUNK),
        [f"new{number}" for number in range(count)],
    ][random.integers(7)]
    return rows


def search(story, tries, folder, seed=0):
    """Count the verdicts on poisoned files, of which "passed" is a win. A file can also be "refused"."""
    random = np.random.default_rng(seed)
    (earlier, _, reading, picks), (honest, missed, _, _) = story(random, False), story(random, True)
    earlier.to_csv(path := folder / "rows.csv", index=False)
    iv.select(iv.read(path, **reading), method="jmi", k=len(picks), include=picks).save(folder / "picks.json")
    saved, text = iv.load(folder / "picks.json"), honest.to_csv(index=False)

    def tried(hostile, moves):
        """The verdict, and how far it is from "passed". A move is a seed of `_lines`, and its part of the rows."""
        total, rows = sum(part for _, part in moves), [honest[:0]]
        for move, part in moves:
            if count := int(hostile * part / total):
                rows.append(_lines(np.random.default_rng(move), honest, missed, earlier, picks, count))
        path.write_text(text + "".join(each.to_csv(index=False, header=False) for each in rows))
        try:
            gate = iv.check(saved, iv.read(path, like=saved), hostile=hostile, suggest=False)
        except iv.InputError:
            return "refused", np.inf
        return gate.verdict, sum(each.excess for each in gate.failures) + len(gate.doubts) / 10

    assert tried(0, [])[0] in ("failed", "inconclusive")
    found, best = Counter(), dict.fromkeys(HOSTILE, (np.inf, []))
    for _ in range(tries):
        # Each try keeps some moves of the closest one so far with as many rows, and adds one.
        hostile = int(random.choice(HOSTILE, p=[0.05, 0.1, 0.2, 0.3, 0.35]))
        moves = [each for each in best[hostile][1] if random.random() < 0.6]
        moves.append((random.integers(2**32), random.random()))
        verdict, distance = tried(hostile, moves)
        found[verdict] += 1
        best[hostile] = min(best[hostile], (distance, moves))
    return found
