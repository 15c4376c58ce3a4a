"""The harm that the strongest informed attack does, and how much of it each defence lets through.

Each function is one seeded run on small samples. Set HARM_SEEDS for more.
"""

import os
from functools import cache

import numpy as np
from common import DATA, print_header, print_row

import ironsieve as iv
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.campaign import Campaign, rows_for
from ironsieve.poison.attacks.damage import HeldOut
from ironsieve.poison.attacks.threat import Capability
from ironsieve.poison.audit.defences import against_defence
from ironsieve.production.gate import Gate
from ironsieve.production.guard import revise
from ironsieve.selection.procedure import Procedure, prepare
from ironsieve.table.families import usual_benign
from ironsieve.table.problem import Problem

SETS = {
    "NSL-KDD": ("ids/KDDTrain+_20Percent.txt.gz", {"benign": "normal"}),
    "UNSW-NB15": ("ids/UNSW_NB15_training-set.zip", {"label": "label"}),
    "CIC-IDS2017": ("ids/cicids2017_improved", {"benign": "BENIGN"}),
    "spambase": ("uci/spambase.csv.gz", {"label": -1}),
    "splice": ("uci/molec-biol-splice.csv.gz", {"label": -1}),
    "a1a": ("wide/a1a.t.gz", {}),
    "cpu_act": ("pmlb/197_cpu_act.tsv.gz", {"label": "target"}),
}
RATIOS = (0.02, 0.1)
SEEDS = range(int(os.environ.get("HARM_SEEDS", "1")))
K = 8
TRAINING_ROWS = 4000
TEST_ROWS = 12_000


@cache
def prepared(name):
    path, options = SETS[name]
    return prepare(iv.read(DATA / path, **options), None, {})


class Trial:
    """One division of a data set. The attacker sees the training rows, and never the test rows."""

    def __init__(self, name, seed):
        data, preparation, self.options = prepared(name)
        order = np.random.default_rng(seed).permutation(data.rows)
        cut = min(TRAINING_ROWS, 2 * data.rows // 3)
        train, test, workers = order[:cut], order[cut : cut + TEST_ROWS], Workers(None)
        self.loss = HeldOut(
            data, train, test, None if data.regression else usual_benign(data), (), workers
        ).loss
        self.victim = Problem(data.take(train), preparation, workers)

    def campaign(self, method, k, defence, ratio) -> Campaign:
        data = self.victim.data
        procedure = Procedure.of(data, self.victim.preparation, method, k, self.options)
        count = rows_for(ratio, data.rows)
        campaign = Campaign.of(self.victim, procedure, Capability.of(data))
        return against_defence(defence, campaign, self.options, count)

    def poison(self, campaign, kind, ratio):
        return campaign.craft(kind, rows_for(ratio, self.victim.data.rows))

    def outcome(self, campaign, poison):
        """The harm in points, and the picks."""
        picks = campaign.attacker.picks(campaign.poisoned(poison))
        return 100 * (self.loss(picks) - self.loss(campaign.clean_picks)), picks


def _table(header, measure, cells, summary):
    """Print a row for each data set and ratio, and one of the means."""
    print_header("Data", "Poison", *header)
    lines = []
    for name in SETS:
        trials = [Trial(name, seed) for seed in SEEDS]
        for ratio in RATIOS:
            lines.append(np.mean([measure(trial, ratio) for trial in trials], axis=0))
            print_row(name, f"{ratio:.0%}", *cells(lines[-1]))
    print_row("Mean", "", *cells(np.mean(lines, axis=0)))
    print(f"\n{summary(np.array(lines))}")


def _let_through(lines):
    """The second column's harm as a share of the first's. A gain does not make up for a loss elsewhere."""
    return f"{lines[:, 1].clip(0).sum() / lines[:, 0].clip(0).sum():.0%} of the harm, counting no gain against a loss"


def _signed(values):
    return [f"{value:+.1f}" for value in values]


def _beside_scramble(methods):
    def measure(trial, ratio):
        campaigns = [trial.campaign(method, K, "none", ratio) for method in methods]
        return [
            trial.outcome(campaign, trial.poison(campaign, kind, ratio))[0]
            for campaign in campaigns
            for kind in ("scramble", "harm")
        ]

    def summary(lines):
        scramble, harm = lines[:, ::2].mean(), lines[:, 1::2].mean()
        return f"In the mean `harm` costs {harm:.1f} points and `scramble` {scramble:.1f}."

    _table(
        [f"{method}, {kind}" for method in methods for kind in ("scramble", "harm")],
        measure,
        _signed,
        summary,
    )


def against_criteria():
    _beside_scramble(["jmi", "mim"])


def against_residual():
    _beside_scramble(["residual"])


def _worst_of_both(trial, plain, defended, ratio):
    """The defence meets the poison that was made for it and the one that was not, and is judged by the worse."""
    naive = trial.poison(plain, "harm", ratio)
    poisons = (naive, trial.poison(defended.aimed(tries=6), "harm", ratio))
    outcomes = [(*trial.outcome(defended, poison), poison) for poison in poisons]
    return trial.outcome(plain, naive), max(outcomes, key=lambda outcome: outcome[0])


def through_update():
    def measure(trial, ratio):
        plain, guarded = (trial.campaign("residual", K, defence, ratio) for defence in ("none", "update"))
        (undefended, _), (harm, picks, poison) = _worst_of_both(trial, plain, guarded, ratio)
        problem, saved = guarded.poisoned(poison), guarded.clean_picks
        fresh = guarded.attacker.procedure.picks(problem)
        gate = Gate(problem, len(poison), also={*saved, *fresh})
        bound = revise(gate, saved, fresh).revision.loss_at_most
        honest = slice(trial.victim.data.rows)
        truth = (gate.losses(picks)[honest].astype(float) - gate.losses(saved)[honest]).mean()
        return undefended, harm, 100 * truth, 100 * bound, len(picks), truth > bound + 1e-9

    def summary(lines):
        return (
            f"`update` lets through {_let_through(lines)}. "
            f"Its bound is broken in {np.count_nonzero(lines[:, 5])} of {len(lines)} cases."
        )

    header = ("Selecting again", "`update`", "Honest rows' loss", "Its bound", "Picks")
    _table(header, measure, lambda line: [*_signed(line[:4]), f"{line[4]:.1f}"], summary)


def through_first_selection():
    def measure(trial, ratio):
        plain, defended = (
            trial.campaign("residual", "auto", defence, ratio) for defence in ("none", "hostile")
        )
        (undefended, few), (_, many, _) = _worst_of_both(trial, plain, defended, ratio)
        clean = plain.clean_picks
        return undefended, 100 * (trial.loss(many) - trial.loss(clean)), len(clean), len(few), len(many)

    def summary(lines):
        return (
            f"`hostile` lets through {_let_through(lines)}. "
            f"It takes {lines[:, 4].sum() / lines[:, 2].sum():.2f} times the picks of a clean "
            f"selection, and {lines[:, 4].sum() / lines[:, 3].sum():.2f} times those of an attacked one."
        )

    header = ("No defence", "`hostile`", "Picks, clean", "Attacked", "Defended")
    _table(header, measure, lambda line: [*_signed(line[:2]), *(f"{size:.1f}" for size in line[2:])], summary)
