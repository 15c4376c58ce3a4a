"""The runs of an audit: split, poison, select."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ironsieve.attacks.campaign import Campaign, rows_for
from ironsieve.attacks.registry import DIRECT
from ironsieve.attacks.rows import Edit, Rows
from ironsieve.attacks.threat import Capability, stratified_share
from ironsieve.counting.workers import Workers
from ironsieve.evaluation.detector import HeldOut
from ironsieve.preparation.data import Data
from ironsieve.preparation.problem import Problem
from ironsieve.results.audit import NO_ATTACK
from ironsieve.selection.recipe import Recipe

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
    recipes: list[Recipe]
    """With one preparation, so that they can share a problem."""
    ratios: tuple[float, ...]
    bootstraps: int
    capability: Capability
    knowledge: str | float
    target: int | None
    transfer_ratio: float

    def run(self, repeat: int, attack: str) -> dict[tuple[str, float], Run]:
        """One repeat of one attack, by method and ratio. Only the first repeat is bootstrapped."""
        preparation = self.recipes[0].preparation
        random = np.random.default_rng([preparation.seed, repeat])
        train = stratified_share(self.data.label.partition, TRAINING_SHARE, random)
        runs = {}
        with Workers(1) as workers:
            held_out = HeldOut(Problem(self.data, preparation, workers), train)
            victim = Problem(self.data.take(train), preparation, workers)
            campaign = Campaign.of(victim, self.recipes[0], self.capability, self.knowledge).aimed(
                target=self.target
            )
            for ratio, rows, recipes in self._poisons(campaign, attack, repeat):
                problem = campaign.poisoned(rows)
                for recipe in recipes:
                    picks = recipe.picks(problem)
                    run = runs[recipe.name, ratio] = Run(picks, held_out.accuracy(picks))
                    if attack == "scramble" and ratio == self.transfer_ratio:
                        run.others = {other.name: other.picks(problem) for other in self.recipes}
                for _ in range(self.bootstraps if repeat == 0 else 0):
                    resampled = Problem(_bootstrap(problem.data, random), preparation, workers)
                    for recipe in recipes:
                        runs[recipe.name, ratio].bootstraps.append(recipe.picks(resampled))
        return runs

    def _poisons(
        self, campaign: Campaign, attack: str, repeat: int
    ) -> Iterator[tuple[float, Edit, list[Recipe]]]:
        counts = {ratio: rows_for(ratio, campaign.victim.data.rows) for ratio in self.ratios}
        if attack == NO_ATTACK:
            yield 0, Edit(Rows.copies(np.empty(0, int), self.data.features.width)), self.recipes
        elif attack in DIRECT:
            for recipe in self.recipes:
                for ratio, count in counts.items():
                    yield ratio, campaign.aimed(recipe=recipe).craft(attack, count, repeat), [recipe]
        else:  # As in the paper: one pool, of which each ratio takes a part.
            pool = campaign.craft(attack, max(counts.values()), repeat)
            for ratio, count in counts.items():
                yield ratio, Edit(pool.added[:count]), self.recipes

    def by_bin_count(self, counts: tuple[int, ...], workers: Workers) -> list[dict[str, list[int]]]:
        problems = (
            Problem(self.data, replace(self.recipes[0].preparation, bins=count), workers) for count in counts
        )
        return [{recipe.name: recipe.picks(problem) for recipe in self.recipes} for problem in problems]


def _bootstrap(data: Data, random: np.random.Generator) -> Data:
    """Within each class, so that none is lost."""
    order, sizes = data.label.partition.codes.argsort(kind="stable"), data.label.partition.sizes()
    return data.take(order[(sizes.cumsum() - sizes).repeat(sizes) + random.integers(sizes.repeat(sizes))])
