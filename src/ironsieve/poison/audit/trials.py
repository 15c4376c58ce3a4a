"""The runs of an audit: split, poison, select."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.folds import Fold
from ironsieve.lazy import lazy
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.against_update import updating
from ironsieve.poison.attacks.campaign import Campaign, rows_for
from ironsieve.poison.attacks.damage import Damage
from ironsieve.poison.attacks.decoys import decoy_choices
from ironsieve.poison.attacks.harm import Attempt, HarmPlan, harm
from ironsieve.poison.attacks.poisoner import BRISK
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


class Case(NamedTuple):
    """One method under one attack. By default on clean rows, and with no defence."""

    method: str
    attack: str = NO_ATTACK
    ratio: float = 0.0
    defence: str = NO_DEFENCE

    @property
    def clean(self) -> "Case":
        return Case(self.method, defence=self.defence)


Plans = Mapping[Case, Sequence[HarmPlan]]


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

    def run(self, repeat: int, cases: Sequence[Case], plans: Plans) -> dict[Case, Run]:
        """Try these cases on one split. The harm attack searches for plans where none are given."""
        sharing: dict[Case, list[Case]] = {}
        for case in cases:
            is_alone = case.attack in AIMED or case.defence != NO_DEFENCE
            sharing.setdefault(case if is_alone else case._replace(method=""), []).append(case)
        trial = _Trial(self, repeat)
        return {case: run for group in sharing.values() for case, run in trial.runs(group, plans).items()}


class _Trial:
    """One split, with all that its cases can share."""

    def __init__(self, design: Trials, repeat: int) -> None:
        self.design, self.repeat = design, repeat
        self.first, (train, test, _) = next(iter(design.procedures.values())), design.folds[repeat]
        used, named = design.data.take(np.append(train, test)), self.first.preparation.categorical
        engine = HeldOut(used, design.columns, Workers(1), categorical=named)
        fold = Fold(np.arange(len(train)), np.arange(len(train), used.rows))
        self.damage, self.rows = Damage(lambda _: engine, fold), design.data.take(np.sort(train))
        self.plain = self._campaign(self.first)

    def _campaign(self, procedure: Procedure) -> Campaign:
        problem = Problem(self.rows, procedure.preparation, Workers(1))
        campaign = Campaign.of(problem, procedure, self.design.capability, self.design.knowledge)
        return campaign.aimed(target=self.design.target, pace=BRISK)

    def _against(self, case: Case, plans: Sequence[HarmPlan]) -> tuple[Campaign, Sequence[HarmPlan]]:
        """Aim at the case's method, behind its defence, with these plans for harm if they suit that."""
        procedure = self.design.procedures[case.method]
        if case.defence == "robust":
            return self._robust, plans
        campaign = self.plain.aimed(procedure=procedure)
        if case.defence == NO_DEFENCE or not case.ratio:
            return campaign, plans
        picks, hostile = campaign.clean_picks, rows_for(case.ratio, self.rows.rows)
        # An update gives up no pick, so poison can only add decoys to it.
        plan = HarmPlan(picks, *decoy_choices(campaign.attacker)[:1])
        return campaign.aimed(procedure=updating(procedure, self.rows.features.width, picks, hostile)), [plan]

    @lazy
    def _robust(self) -> Campaign:
        return self._campaign(replace(self.first, preparation=replace(self.first.preparation, robust=True)))

    def _poison(
        self, campaign: Campaign, case: Case, plans: Sequence[HarmPlan]
    ) -> tuple[Edit, list[Attempt]]:
        count, most = (rows_for(ratio, self.rows.rows) for ratio in (case.ratio, self.design.ratios[-1]))
        if case.attack == NO_ATTACK:
            return Edit.none(self.rows.features.width), []
        if case.attack == "harm":
            attempts = harm(campaign.attacker, count, campaign.random(self.repeat), plans)
            return attempts[0].edit, attempts
        if case.attack in AIMED:
            return campaign.craft(case.attack, count, self.repeat), []
        # As in the paper, an attack that knows no method makes one pool, of which each ratio takes a part.
        pool = campaign.victim.remembered(case.attack, lambda: campaign.craft(case.attack, most, self.repeat))
        return Edit(pool.added[:count]), []

    def runs(self, cases: list[Case], plans: Plans) -> dict[Case, Run]:
        """Run cases that differ only in their method on one poison. Only the first repeat is bootstrapped."""
        design, case = self.design, cases[0]
        campaign, followed = self._against(case, plans.get(case, ()))
        edit, attempts = self._poison(campaign, case, followed)
        methods = {each.method: design.procedures[each.method] for each in cases}
        methods[case.method] = campaign.attacker.procedure
        problem, random = campaign.poisoned(edit), campaign.random(self.repeat)
        if attempts and campaign.attacker.scene is campaign.victim:
            picked = {case.method: attempts[0].picks}  # The attacker has run the victim's method already.
        else:
            transfers = case.attack == "scramble" and case.ratio == design.nearest(TRANSFER_RATIO)
            picked = picks_of(design.procedures if transfers else methods, problem)
        count = design.bootstraps if self.repeat == 0 and case.defence == NO_DEFENCE else 0
        resampled = [picks_of(methods, _bootstrap(problem, random)) for _ in range(count)]
        return {
            each: Run(
                picked[each.method],
                self.damage.mistakes(picked[each.method]),
                [picks[each.method] for picks in resampled],
                picked,
                [attempt.plan for attempt in attempts],
            )
            for each in cases
        }


def picks_of(procedures: Mapping[str, Procedure], problem: Problem) -> dict[str, list[int]]:
    """Run several methods on the same rows."""
    return {name: procedure.picks(problem) for name, procedure in procedures.items()}


def _bootstrap(problem: Problem, random: np.random.Generator) -> Problem:
    """Draw rows within each class, so that none is lost."""
    rows = Scene(problem).rows_of_classes(problem.sample.label.codes, random)
    return Problem(problem.data.take(np.sort(rows)), problem.preparation, problem.workers)
