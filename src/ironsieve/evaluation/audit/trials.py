"""The runs of an audit: split, poison, select."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ironsieve.attacks.campaign import Campaign, rows_for
from ironsieve.attacks.registry import DIRECT
from ironsieve.attacks.rows import Edit, PoisonRows
from ironsieve.attacks.threat import Capability, stratified_share
from ironsieve.evaluation.audit.detector import HeldOut
from ironsieve.parallel.threads import Workers
from ironsieve.preparation.data import Data
from ironsieve.preparation.problem import Problem
from ironsieve.results.audit import NO_ATTACK
from ironsieve.selection.procedure import Procedure

TRAINING_SHARE = 0.8


@dataclass
class Run:
    """One method on one poisoned training set."""

    picks: list[int]
    accuracy: float
    bootstraps: list[list[int]] = field(default_factory=list)
    others: dict[str, list[int]] = field(default_factory=dict)
    """What the other methods pick from the same rows."""


@dataclass(frozen=True)
class Trials:
    data: Data
    procedures: list[Procedure]
    """With one preparation, so that they can share a problem."""
    ratios: tuple[float, ...]
    bootstraps: int
    capability: Capability
    knowledge: str | float | Data
    target: int | None
    transfer_ratio: float

    def run(self, repeat: int, attack: str) -> dict[tuple[str, float], Run]:
        """One repeat of one attack, by method and ratio. Only the first repeat is bootstrapped."""
        preparation = self.procedures[0].preparation
        random = np.random.default_rng([preparation.seed, repeat])
        train = stratified_share(self.data.label.partition, TRAINING_SHARE, random)
        runs = {}
        with Workers(1) as workers:
            held_out = HeldOut(Problem(self.data, preparation, workers), train)
            victim = Problem(self.data.take(train), preparation, workers)
            campaign = Campaign.of(victim, self.procedures[0], self.capability, self.knowledge).aimed(
                target=self.target
            )
            for ratio, rows, procedures in self._poisons(campaign, attack, repeat):
                problem = campaign.poisoned(rows)
                for procedure in procedures:
                    picks = procedure.picks(problem)
                    run = runs[procedure.name, ratio] = Run(picks, held_out.accuracy(picks))
                    if attack == "scramble" and ratio == self.transfer_ratio:
                        run.others = {other.name: other.picks(problem) for other in self.procedures}
                for _ in range(self.bootstraps if repeat == 0 else 0):
                    resampled = Problem(_bootstrap(problem.data, random), preparation, workers)
                    for procedure in procedures:
                        runs[procedure.name, ratio].bootstraps.append(procedure.picks(resampled))
        return runs

    def _poisons(
        self, campaign: Campaign, attack: str, repeat: int
    ) -> Iterator[tuple[float, Edit, list[Procedure]]]:
        counts = {ratio: rows_for(ratio, campaign.victim.data.rows) for ratio in self.ratios}
        if attack == NO_ATTACK:
            yield 0, Edit(PoisonRows.copies(np.empty(0, int), self.data.features.width)), self.procedures
        elif attack in DIRECT:
            for procedure in self.procedures:
                for ratio, count in counts.items():
                    yield ratio, campaign.aimed(procedure=procedure).craft(attack, count, repeat), [procedure]
        else:  # As in the paper: one pool, of which each ratio takes a part.
            pool = campaign.craft(attack, max(counts.values()), repeat)
            for ratio, count in counts.items():
                yield ratio, Edit(pool.added[:count]), self.procedures

    def by_bin_count(self, counts: tuple[int, ...], workers: Workers) -> list[dict[str, list[int]]]:
        problems = (
            Problem(self.data, replace(self.procedures[0].preparation, bins=count), workers)
            for count in counts
        )
        return [
            {procedure.name: procedure.picks(problem) for procedure in self.procedures}
            for problem in problems
        ]


def _bootstrap(data: Data, random: np.random.Generator) -> Data:
    """Within each class, so that none is lost."""
    order, sizes = data.label.partition.codes.argsort(kind="stable"), data.label.partition.sizes()
    return data.take(order[(sizes.cumsum() - sizes).repeat(sizes) + random.integers(sizes.repeat(sizes))])
