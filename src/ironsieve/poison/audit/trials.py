"""The runs of an audit: split, poison, select."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.folds import Fold
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.against_update import updating
from ironsieve.poison.attacks.campaign import Campaign, rows_for
from ironsieve.poison.attacks.counted_once import counted_once
from ironsieve.poison.attacks.damage import Damage
from ironsieve.poison.attacks.harm import HarmPlan, harm
from ironsieve.poison.attacks.poisoner import Pace
from ironsieve.poison.attacks.registry import AIMED
from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.attacks.rows import Edit
from ironsieve.poison.attacks.scene import Scene
from ironsieve.poison.attacks.threat import Capability, Knowledge
from ironsieve.poison.audit.result import NO_ATTACK, NO_DEFENCE
from ironsieve.selection.procedure import Procedure
from ironsieve.table.data import Data
from ironsieve.table.problem import Problem

TRANSFER_RATIO = 0.05
DEFENCE_RATIO = 0.1
_BRISK = Pace(plans=5, batches=10, refits=(0.7,))
_AGAINST_UPDATE = _BRISK._replace(plans=2)
"""An update gives up no pick, so poison can only add decoys to it. Each try is dear."""
_MOST_TRAINING_ROWS = 8000


class Case(NamedTuple):
    """One method under one attack. By default on clean rows, and with no defence."""

    method: str
    attack: str = NO_ATTACK
    ratio: float = 0.0
    defence: str = NO_DEFENCE

    @property
    def clean(self) -> "Case":
        return Case(self.method, defence=self.defence)


class Run(NamedTuple):
    """One case on one split."""

    picks: list[int]
    mistakes: Mistakes
    bootstraps: Sequence[list[int]] = ()
    others: Mapping[str, list[int]] = {}
    """What each method that ran on the same rows picks."""
    plans: Sequence[HarmPlan] = ()
    """Those that the harm attack tried, the most harmful first."""


@dataclass(frozen=True)
class Trials:
    """The design of an audit, from which any of its runs can be made in any process."""

    data: Data
    """All rows, with any test rows after the user's."""
    columns: list[int]
    """Those that could be picked."""
    folds: list[Fold]
    procedures: dict[str, Procedure]
    """With one preparation, so that they can share a problem."""
    capability: Capability
    knowledge: Knowledge
    target: int | None
    ratios: tuple[float, ...]
    bootstraps: int

    def nearest(self, ratio: float) -> float:
        return min(self.ratios, key=lambda each: abs(each - ratio))

    def run(
        self, repeat: int, cases: Sequence[Case], plans: Mapping[Case, Sequence[HarmPlan]]
    ) -> dict[Case, Run]:
        """Try these cases on one split. The harm attack searches for plans where none are given."""
        preparation, fold = self.procedures[cases[0].method].preparation, self.folds[repeat]
        engine = HeldOut(
            self.data,
            self.columns,
            Workers(1),
            categorical=preparation.categorical,
            most_rows=_MOST_TRAINING_ROWS,
        )
        damage, rows = Damage(lambda _: engine, fold), self.data.take(np.sort(fold.train))

        @cache
        def campaign_for(robust: bool) -> Campaign:
            problem = Problem(rows, replace(preparation, robust=robust), Workers(1))
            campaign = Campaign.of(problem, self.procedures[cases[0].method], self.capability, self.knowledge)
            return campaign.aimed(target=self.target)

        # As in the paper, an attack that knows no method makes one pool, of which each ratio takes a part.
        pool = cache(
            lambda campaign, kind: campaign.craft(kind, rows_for(self.ratios[-1], rows.rows), repeat)
        )
        sharing: dict[Case, list[str]] = {}
        for case in cases:
            is_alone = case.attack in AIMED or case.defence != NO_DEFENCE
            sharing.setdefault(case if is_alone else case._replace(method=cases[0].method), []).append(
                case.method
            )
        runs = {}
        for case, methods in sharing.items():
            campaign = campaign_for(preparation.robust or case.defence == "robust")
            count, attempts = rows_for(case.ratio, rows.rows), []
            pace = _AGAINST_UPDATE if case.defence == "update" else _BRISK
            aimed = campaign.aimed(procedure=self._defended(case, campaign.victim, rows.rows), pace=pace)
            if case.attack == "harm":
                attempts = harm(aimed.attacker, count, aimed.random(repeat), plans.get(case, ()))
                edit = attempts[0].edit
            elif case.attack in AIMED:
                edit = aimed.craft(case.attack, count, repeat)
            else:
                edit = (
                    Edit(pool(campaign, case.attack).added[:count])
                    if case.ratio
                    else Edit.none(rows.features.width)
                )
            procedures = {name: self.procedures[name] for name in methods} | {
                case.method: aimed.attacker.procedure
            }
            is_resampled = repeat == 0 and case.defence == NO_DEFENCE
            if attempts and aimed.attacker.scene is aimed.victim and not is_resampled:
                picked = {case.method: attempts[0].picks}  # The attacker has run the victim's method already.
            else:
                problem = aimed.poisoned(edit)
                transfers = case.attack == "scramble" and case.ratio == self.nearest(TRANSFER_RATIO)
                picked = picks_of(self.procedures if transfers else procedures, problem)
            random = aimed.random(repeat)
            resampled = [
                picks_of(procedures, _bootstrap(problem, random))
                for _ in range(self.bootstraps * is_resampled)
            ]
            for name in methods:
                runs[case._replace(method=name)] = Run(
                    picked[name],
                    damage.mistakes(picked[name]),
                    [each[name] for each in resampled],
                    picked,
                    [attempt.plan for attempt in attempts],
                )
        return runs

    def _defended(self, case: Case, victim: Scene, rows: int) -> Procedure:
        """Give the case's method as the victim runs it."""
        procedure = self.procedures[case.method]
        if case.defence == "update":
            saved, hostile = (
                victim.result_of(Procedure.picks, procedure),
                rows_for(self.nearest(DEFENCE_RATIO), rows),
            )
            return updating(procedure, self.data.features.width, saved, hostile) if case.ratio else procedure
        return (
            replace(procedure, preparation=victim.problem.preparation)
            if case.defence == "robust"
            else procedure
        )


def picks_of(procedures: Mapping[str, Procedure], problem: Problem) -> dict[str, list[int]]:
    """Run several methods on the same rows."""
    shared = counted_once(problem.defended) if len(procedures) > 1 else problem
    return {name: procedure.picks(shared) for name, procedure in procedures.items()}


def _bootstrap(problem: Problem, random: np.random.Generator) -> Problem:
    """Draw rows within each class, so that none is lost."""
    rows = Scene(problem).rows_of_classes(problem.sample.label.codes, random)
    return Problem(problem.data.take(np.sort(rows)), problem.preparation, problem.workers)
