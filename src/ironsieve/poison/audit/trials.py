"""The runs of an audit: split, poison, select."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.campaign import Campaign, rows_for
from ironsieve.poison.attacks.counted_once import counted_once
from ironsieve.poison.attacks.damage import HeldOut
from ironsieve.poison.attacks.registry import DIRECT
from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.attacks.rows import Edit, PoisonRows
from ironsieve.poison.attacks.threat import Capability
from ironsieve.poison.audit.defences import against_defence
from ironsieve.poison.audit.result import NO_ATTACK, NO_DEFENCE
from ironsieve.poison.audit.splitting import Splits
from ironsieve.selection.options import Options
from ironsieve.selection.procedure import Procedure
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

_TRIES = 5
"""How many plans the harm attack tries: fewer than by itself, since it runs so often here."""


@dataclass
class Run:
    """One method on one poisoned training set."""

    picks: list[int]
    mistakes: Mistakes
    bootstraps: list[list[int]] = field(default_factory=list)
    others: dict[str, list[int]] = field(default_factory=dict)
    """What each method that ran on the same rows picks."""


Runs = dict[tuple[str, float], Run]
"""By method and ratio."""


class Results(NamedTuple):
    """What some trials on one split gave."""

    attacks: dict[str, Runs]
    defences: dict[str, tuple[Run, Run]]
    """On clean rows, and under the harm attack."""


@dataclass(frozen=True)
class Trials:
    """The design of an audit, from which any of its runs can be made in any process."""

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

    def run(self, repeat: int, attacks: Sequence[str], defences: Sequence[str]) -> Results:
        """Try these attacks and defences on one split, which they share with all that is worked out about it."""
        data, preparation, workers = self.splits.data, self.procedures[0].preparation, Workers(1)
        random = np.random.default_rng([preparation.seed, repeat])
        train, test = self.splits.fold(repeat, random)
        held_out = HeldOut(data, train, test, self.splits.benign, preparation.categorical, workers)
        victim = Problem(data.take(train), preparation, workers)
        campaign = Campaign.of(victim, self.procedures[0], self.capability, self.knowledge).aimed(
            tries=_TRIES
        )
        aimed = campaign.aimed(target=self.target)
        results = Results(
            {each: self._attack(aimed, each, repeat, held_out, deepcopy(random)) for each in attacks}, {}
        )
        count = rows_for(self.defence_ratio, victim.data.rows)
        for defence in defences:
            guarded = against_defence(defence, campaign, count)
            if defence == NO_DEFENCE and "harm" in attacks:
                after = results.attacks["harm"][self.procedures[0].name, self.defence_ratio].picks
            else:
                after = guarded.outcome("harm", count, repeat)[1]
            before = guarded.clean_picks
            results.defences[defence] = (
                Run(before, held_out.mistakes(before)),
                Run(after, held_out.mistakes(after)),
            )
        return results

    def _attack(
        self, campaign: Campaign, attack: str, repeat: int, held_out: HeldOut, random: np.random.Generator
    ) -> Runs:
        """Run one attack against each method, at each ratio. Only the first repeat is bootstrapped."""
        runs = {}
        for ratio, rows, procedures in self._poisons(campaign, attack, repeat):
            poisoned = campaign.after(rows)
            transfers = attack == "scramble" and ratio == self.transfer_ratio
            picked = _picks(self.procedures if transfers else procedures, poisoned.problem)
            resampled = [
                _picks(procedures, poisoned.changed(_bootstrap(poisoned.problem.data, random)).problem)
                for _ in range(self.bootstraps if repeat == 0 else 0)
            ]
            for name in (procedure.name for procedure in procedures):
                bootstraps = [each[name] for each in resampled]
                runs[name, ratio] = Run(picked[name], held_out.mistakes(picked[name]), bootstraps, picked)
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
        """Find each method's picks from the clean rows with each of these numbers of bins."""
        preparations = (replace(self.procedures[0].preparation, bins=count) for count in counts)
        return [_picks(self.procedures, Problem(data, each, workers)) for each in preparations]


def _picks(procedures: list[Procedure], problem: Problem) -> dict[str, list[int]]:
    shared = counted_once(problem.defended) if len(procedures) > 1 else problem
    return {procedure.name: procedure.picks(shared) for procedure in procedures}


def _bootstrap(data: Data, random: np.random.Generator) -> np.ndarray:
    """Draw rows within each class, so that none is lost."""
    order, sizes = data.label.partition.codes.argsort(kind="stable"), data.label.partition.sizes()
    return order[(sizes.cumsum() - sizes).repeat(sizes) + random.integers(sizes.repeat(sizes))]
