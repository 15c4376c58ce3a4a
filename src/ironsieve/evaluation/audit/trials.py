"""The runs of an audit: split, poison, select."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ironsieve.attacks.campaign import Campaign, rows_for
from ironsieve.attacks.damage import HeldOut
from ironsieve.attacks.registry import DIRECT
from ironsieve.attacks.rows import Edit, PoisonRows
from ironsieve.attacks.threat import Capability
from ironsieve.evaluation.audit.defences import against_defence
from ironsieve.evaluation.audit.splitting import Splits
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.data import Data
from ironsieve.preparation.problem import Problem
from ironsieve.results.audit import NO_ATTACK
from ironsieve.results.poison import Mistakes
from ironsieve.selection.options import Options
from ironsieve.selection.procedure import Procedure

_TRIES = 5
"""How many plans the harm attack tries: fewer than by itself, since it runs so often here."""


@dataclass
class Run:
    """One method on one poisoned training set."""

    picks: list[int]
    mistakes: Mistakes
    bootstraps: list[list[int]] = field(default_factory=list)
    others: dict[str, list[int]] = field(default_factory=dict)
    """What the other methods pick from the same rows."""


@dataclass(frozen=True)
class Trials:
    splits: Splits
    procedures: list[Procedure]
    """With one preparation, so that they can share a problem."""
    ratios: tuple[float, ...]
    bootstraps: int
    capability: Capability
    knowledge: str | float | Data
    target: int | None
    transfer_ratio: float
    defence_ratio: float
    options: Options

    @property
    def width(self) -> int:
        return self.splits.data.features.width

    def _split(self, repeat: int) -> tuple[Problem, HeldOut, np.random.Generator]:
        """Make one repeat's training rows and its judge. The generator goes on from where the split left it."""
        data, preparation, workers = self.splits.data, self.procedures[0].preparation, Workers(1)
        random = np.random.default_rng([preparation.seed, repeat])
        train, test = self.splits.fold(repeat, random)
        held_out = HeldOut(data, train, test, self.splits.benign, preparation.categorical, workers)
        return Problem(data.take(train), preparation, workers), held_out, random

    def defend(self, repeat: int, defence: str) -> tuple[Run, Run]:
        """Run the first method behind a defence: on clean rows, and under the harm attack."""
        victim, held_out, _ = self._split(repeat)
        count = rows_for(self.defence_ratio, victim.data.rows)
        campaign = against_defence(
            defence, victim, self.procedures[0], self.options, count, self.capability, self.knowledge
        ).aimed(tries=_TRIES)
        before = campaign.clean_picks
        after = campaign.attacker.picks(campaign.poisoned(campaign.craft("harm", count, repeat)))
        return Run(before, held_out.mistakes(before)), Run(after, held_out.mistakes(after))

    def run(self, repeat: int, attack: str) -> dict[tuple[str, float], Run]:
        """One repeat of one attack, by method and ratio. Only the first repeat is bootstrapped."""
        victim, held_out, random = self._split(repeat)
        campaign = Campaign.of(victim, self.procedures[0], self.capability, self.knowledge)
        campaign = campaign.aimed(target=self.target, tries=_TRIES)
        runs = {}
        for ratio, rows, procedures in self._poisons(campaign, attack, repeat):
            problem = campaign.poisoned(rows)
            for procedure in procedures:
                picks = procedure.picks(problem)
                run = runs[procedure.name, ratio] = Run(picks, held_out.mistakes(picks))
                if attack == "scramble" and ratio == self.transfer_ratio:
                    run.others = {other.name: other.picks(problem) for other in self.procedures}
            for _ in range(self.bootstraps if repeat == 0 else 0):
                resampled = Problem(_bootstrap(problem.data, random), victim.preparation, victim.workers)
                for procedure in procedures:
                    runs[procedure.name, ratio].bootstraps.append(procedure.picks(resampled))
        return runs

    def _poisons(
        self, campaign: Campaign, attack: str, repeat: int
    ) -> Iterator[tuple[float, Edit, list[Procedure]]]:
        counts = {ratio: rows_for(ratio, campaign.victim.data.rows) for ratio in self.ratios}
        if attack == NO_ATTACK:
            yield 0, Edit(PoisonRows.none(self.width)), self.procedures
        elif attack in DIRECT:
            for procedure in self.procedures:
                for ratio, count in counts.items():
                    yield ratio, campaign.aimed(procedure=procedure).craft(attack, count, repeat), [procedure]
        else:  # As in the paper: one pool, of which each ratio takes a part.
            pool = campaign.craft(attack, max(counts.values()), repeat)
            for ratio, count in counts.items():
                yield ratio, Edit(pool.added[:count]), self.procedures

    def by_bin_count(
        self, data: Data, counts: tuple[int, ...], workers: Workers
    ) -> list[dict[str, list[int]]]:
        problems = (
            Problem(data, replace(self.procedures[0].preparation, bins=count), workers) for count in counts
        )
        return [
            {procedure.name: procedure.picks(problem) for procedure in self.procedures}
            for problem in problems
        ]


def _bootstrap(data: Data, random: np.random.Generator) -> Data:
    """Within each class, so that none is lost."""
    order, sizes = data.label.partition.codes.argsort(kind="stable"), data.label.partition.sizes()
    return data.take(order[(sizes.cumsum() - sizes).repeat(sizes) + random.integers(sizes.repeat(sizes))])
