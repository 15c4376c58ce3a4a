"""A selection in production: the speed of `check`, its bound under poison, its verdicts, and `update`."""

import numpy as np
import pyarrow as pa
from common import DATA, best_seconds, print_header, print_row

import ironsieve as iv

SETS = {
    "NSL-KDD 20%": ("ids/KDDTrain+_20Percent.txt.gz", {"benign": "normal"}),
    "CIC-IDS2017": ("ids/cicids2017_improved", {"benign": "BENIGN"}),
}
TRIALS = 20


def traffic(name):
    path, options = SETS[name]
    return iv.read(DATA / path, **options)


def families_of(table):
    partition, names, _ = table.labels(merge_attacks=False)
    return names[partition.codes]


def halves(table, seed):
    order = np.random.default_rng(seed).permutation(table.rows)
    return np.sort(order[::2]), np.sort(order[1::2])


def speed():
    print_header("KDDTrain+, 12 picks", "Passed", "Seconds to read and check")
    path = DATA / "ids/KDDTrain.zip"
    for title, benign, method in (
        ("Two classes, `residual`", "normal", "residual"),
        ("Two classes, `mim`", "normal", "mim"),
        ("23 classes, `residual`", None, "residual"),
    ):
        picked = iv.select(iv.read(path, benign=benign), method=method, k=12)

        def check(picked=picked):
            return iv.check(picked, iv.read(path, like=picked))

        print_row(title, "yes" if check() else "no", f"{best_seconds(check):.1f}")


def bound():
    """In points of error, with 10% of added rows."""
    print_header("Data", "Poison", "Shortfall as measured", "On the honest rows", "Bound")
    for name in SETS:
        table = traffic(name)
        first, second = map(table.take, halves(table, 0))
        picked = iv.select(first, k=8)
        for kind in ("scramble", "flip", "noise", "clean"):
            poison = iv.attack(second.X, second.y, kind=kind, ratio=0.1, k=8, like=picked)
            X, y = pa.concat_tables([second.X, poison.X]), np.concatenate([second.y, poison.y])
            gate = iv.check(picked, X, y, hostile=poison.rows, suggest=False)
            honest = gate.wrong_with_picks[: second.rows].mean() - gate.wrong_with_all[: second.rows].mean()
            print_row(name, kind, *(f"{100 * each:.2f}" for each in (gate.shortfall, honest, gate.shortfall_at_most)))


def clean_resamples(trials=TRIALS):
    """Pick 12 on one random half, and check on the other."""
    print_header("Data", "Pass with no hostile rows", "Pass with `hostile=0.02`")
    for name in SETS:
        table, passed = traffic(name), np.zeros(2, int)
        for seed in range(trials):
            first, second = map(table.take, halves(table, seed))
            picked = iv.select(first, method="residual", k=12)
            passed += [iv.check(picked, second, hostile=share, suggest=False).passed for share in (0, 0.02)]
        print_row(name, *(f"{count} of {trials}" for count in passed))


def withheld_families(method="jmi", k=3):
    """Pick without one family, and then meet it. A forest judges whether the picks miss it."""
    print_header("Data", "Family", "Rows", "Missed with picks", "With all", "Gate", "Missed after `update`", "Added")
    for name in SETS:
        table = traffic(name)
        families = families_of(table)
        first, second = halves(table, 0)
        later = table.take(second)
        for family, rows in zip(*np.unique(families[second], return_counts=True), strict=True):
            if family == table.benign or rows < 30:
                continue
            picked = iv.select(table.take(first[families[first] != family]), method=method, k=k)
            miss = _forest(later, table.take(first), families[first] == family)
            before, at_best = miss(picked.names), miss(table.names)
            if before - at_best > 0.1:
                gate = iv.check(picked, later, hostile=0.02, suggest=False)
                newer = iv.update(picked, later, hostile=0.02)
                shares = (f"{share:.0%}" for share in (before, at_best))
                verdict = "passes" if gate else "fails"
                after = f"{miss(newer.names):.0%}"
                print_row(name, family, rows, *shares, verdict, after, len(newer.revision.added))


def _forest(training, test, is_of_family):
    """Make a function that gives the share of a family's test rows that a forest on some columns misses."""
    from sklearn.ensemble import RandomForestClassifier

    frame = pa.concat_tables([training.X, test.X], promote_options="permissive").to_pandas()
    ranks = frame.apply(lambda column: column.factorize(sort=True)[0])

    def miss(names):
        forest = RandomForestClassifier(20, random_state=0).fit(ranks[names][: training.rows], training.y)
        return np.mean(forest.predict(ranks[names][training.rows :][is_of_family]) == training.benign)

    return miss
