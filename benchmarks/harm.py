"""How much of an informed attacker's harm gets through `update`. Set HARM_SEEDS for more than one seeded run."""

import os

import numpy as np
import pandas as pd
from common import DATA, print_header, print_row
from lightgbm import LGBMClassifier, LGBMRegressor

import ironsieve as iv

SETS = {
    "NSL-KDD": ("ids/KDDTrain+_20Percent.txt.gz", {"benign": "normal"}),
    "UNSW-NB15": ("ids/UNSW_NB15_training-set.zip", {"label": "label"}),
    "spambase": ("uci/spambase.csv.gz", {"label": -1}),
    "cpu_act": ("pmlb/197_cpu_act.tsv.gz", {"label": "target"}),
}
RATIOS = (0.02, 0.1)
SEEDS = range(int(os.environ.get("HARM_SEEDS", "1")))
K = 8
TRAINING_ROWS = 4000
TEST_ROWS = 12_000


class Victim:
    """One division of a data set. The attacker sees the training rows, and never the test rows."""

    def __init__(self, name, seed):
        path, options = SETS[name]
        table = iv.read(DATA / path, **options)
        order = np.random.default_rng(seed).permutation(table.rows)[: TRAINING_ROWS + TEST_ROWS]
        cut = min(TRAINING_ROWS, 2 * table.rows // 3)
        X, y = table.X.take(order).to_pandas(), table.y[order]
        self.X, self.y, self.test_y = X[:cut], y[:cut], y[cut:]
        self.numbers = X.apply(lambda column: column.factorize(sort=True)[0])
        self.saved = iv.select(self.X, self.y, k=K)
        self.regression = self.saved.schema.label.regression

    def mistakes(self, names, rows):
        """Each row's loss with LightGBM on these columns, trained on the honest training rows."""
        X, model = (
            self.numbers[sorted(names)].to_numpy(),
            LGBMRegressor if self.regression else LGBMClassifier,
        )
        said = (
            model(n_estimators=60, verbose=-1, n_jobs=1)
            .fit(X[: len(self.y)], self.y)
            .booster_.predict(X[rows])
        )
        truth = np.append(self.y, self.test_y)[rows]
        if self.regression:
            return (said - truth) ** 2 / truth.var()
        return np.unique(self.y)[said.argmax(axis=1) if said.ndim > 1 else (said > 0.5) * 1] != truth

    def harm(self, selection):
        """In points of error, or of R², on the test rows."""
        if set(selection.names) == set(self.saved.names):
            return 0.0
        after, before = (
            self.mistakes(each.names, np.s_[len(self.y) :]).mean() for each in (selection, self.saved)
        )
        return 100 * (after - before)

    def flipped_copies(self, count):
        """Copy the rows that most need the second pick, and give them the label that the other picks suggest."""
        own = np.s_[: len(self.y)]
        rest = [name for name in self.saved.names if name != self.saved.names[1]]
        need = self.mistakes(rest, own) * 1.0 - self.mistakes(self.saved.names, own)
        rows = np.resize(np.argsort(-need, kind="stable")[: max(1, min(count // 2, (need > 0).sum()))], count)
        classes = np.unique(self.y)
        return self.X.iloc[rows], classes[
            (classes.searchsorted(self.y[rows]) + len(classes) // 2) % len(classes)
        ]

    def harms(self, ratio):
        """With no defence, with `update`, and with `update(reselect=True)`: each the worst of three attacks."""
        count = round(ratio * len(self.y))
        aimed = ({"k": K}, {"update": self.saved})
        poisons = [iv.attack(self.X, self.y, kind="harm", rows=count, **each) for each in aimed]
        found = []
        for X, y in [*((each.X, each.y) for each in poisons), self.flipped_copies(count)]:
            rows = pd.concat([self.X, X], ignore_index=True), np.append(self.y, y)
            updated = (iv.update(self.saved, *rows, hostile=count, reselect=each) for each in (False, True))
            found.append([self.harm(each) for each in (iv.select(*rows, k=K), *updated)])
        return np.max(found, axis=0)


def through_update(names=SETS):
    print_header("Data", "Poison", "Selecting again", "`update`", "With `reselect`")
    lines = []
    for name in names:
        victims = [Victim(name, seed) for seed in SEEDS]
        for ratio in RATIOS:
            lines.append(np.mean([victim.harms(ratio) for victim in victims], axis=0))
            print_row(name, f"{ratio:.0%}", *(f"{each:+.1f}" for each in lines[-1]))
    totals = np.clip(lines, 0, None).sum(axis=0)  # A gain does not make up for a loss elsewhere.
    print_row("Share of the harm", "", *(f"{each / totals[0]:.0%}" for each in totals))
