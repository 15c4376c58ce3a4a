"""A selection in production: the speed of each step, the bound of `check` under poison, its verdicts, and `update`."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from common import DATA, best_seconds, print_header, print_row
from everything import K, command, data, saved
from everything import table as print_table
from sklearn.ensemble import RandomForestClassifier

import ironsieve as iv
from ironsieve.cli.terminal import GATE_NOTE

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


def every_kind():
    """With five picks, and 2% hostile rows. `validate` compares its four default methods."""

    def calls_for(job, kind):
        (X, y), path = data(kind), saved(kind)
        hostile, picks = ("--hostile", 0.02), path.with_suffix(".json")
        if job == "validate":
            return [partial(iv.validate, X, y, k=K), partial(command, job, path, "-k", K)]
        if job == "select(hostile=)":
            return [
                partial(iv.select, X, y, method="residual", k="auto", hostile=0.02),
                partial(command, "select", path, "--method", "residual", "-k", "auto", *hostile),
            ]
        if job == "Selector.fit":
            return [partial(iv.Selector(k=K).fit, X, y)]
        picks.unlink(missing_ok=True)
        command("select", path, "-k", K, "--save", picks)
        if job == "Selector.transform, apply":
            output = path.with_name(f"{kind} picked.parquet")
            output.unlink(missing_ok=True)
            return [
                partial(iv.Selector(k=K).fit(X, y).transform, X),
                partial(command, "apply", picks, path, "--output", output),
            ]
        return [
            partial(getattr(iv, job), iv.select(X, y, k=K), X, y, hostile=0.02),
            partial(_gate_command, job, picks, path, *hostile),
        ]

    jobs = ["validate", "check", "update", "select(hostile=)", "Selector.fit", "Selector.transform, apply"]
    print_table("Function / command", jobs, calls_for)


def _gate_command(*arguments):
    """Run a command for which a failed gate is an answer, and no refusal."""
    try:
        command(*arguments)
    except iv.InputError as error:
        if GATE_NOTE not in str(error):
            raise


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
            print_row(
                name,
                kind,
                *(f"{100 * each:.2f}" for each in (gate.shortfall, honest, gate.shortfall_at_most)),
            )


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


def withheld_families():
    """Pick without one family, and then meet it, with `hostile=0.02`. A forest judges who misses it.

    Good picks see nearly every real family. So four picks by Fisher's score meet the family as it is, and twelve by
    `residual` meet it in disguise, with the values of harmless rows in every pick.
    """
    print_header(
        "Data", "Picks", "Families that they miss", "Gate fails on that family", "`update` finds it again"
    )
    for name in SETS:
        table = traffic(name)
        first, second = map(table.take, halves(table, 0))
        names, sizes = np.unique(families_of(second), return_counts=True)
        for method, k in (("fisher", 4), ("residual", 12)):
            missed = failed = found = 0
            for family in names[(sizes >= 30) & (names != table.benign)]:
                is_known = families_of(first) != family
                picked = iv.select(first.take(np.flatnonzero(is_known)), method=method, k=k)
                later, test = (
                    _disguised(half, family, picked.names if method == "residual" else [])
                    for half in (second, first)
                )
                miss = _forest(later, second.y, test[~is_known], table.benign)
                before, at_best = miss(picked.names), miss(table.names)
                if before - at_best > 0.2:
                    rows = later, families_of(second)
                    gate = iv.check(picked, *rows, hostile=0.02, suggest=False)
                    missed += 1
                    failed += family in [each.of for each in gate.failures]
                    found += miss(iv.update(picked, *rows, hostile=0.02).names) - at_best <= 0.1
            print_row(name, f"{k} by `{method}`", missed, failed, found)


def _disguised(table, family, columns):
    """Give a family's rows, in these columns, the values of random harmless rows."""
    frame, families = table.X.to_pandas(), families_of(table)
    donors = np.arange(table.rows)
    harmless = np.flatnonzero(families == table.benign)
    donors[families == family] = np.random.default_rng(0).choice(harmless, np.sum(families == family))
    return frame.assign(**{name: frame[name].to_numpy()[donors] for name in columns})


def _forest(X, y, attacks, benign):
    """Make a function that gives the share of some attacks that a forest on some columns of X misses."""
    ranks = (
        pd.concat([X, attacks]).apply(lambda column: column.factorize(sort=True)[0]).reset_index(drop=True)
    )

    def miss(names):
        forest = RandomForestClassifier(20, random_state=0).fit(ranks[names][: len(X)], y)
        return np.mean(forest.predict(ranks[names][len(X) :]) == benign)

    return miss
