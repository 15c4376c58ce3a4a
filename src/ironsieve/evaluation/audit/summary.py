"""From an audit's runs to its figures."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from ironsieve.attacks.registry import CONTROLS, DIRECT
from ironsieve.evaluation.audit import estimates
from ironsieve.evaluation.audit.trials import Run, Trials
from ironsieve.evaluation.audit.worst import fair_estimate, worst_case
from ironsieve.info.stability import jaccard
from ironsieve.results.audit import NO_ATTACK, NO_DEFENCE, Defended, Estimate, FeatureRecord, Outcome, Transfer, Worst
from ironsieve.results.poison import Mistakes
from ironsieve.results.selection import Pick

Case = tuple[str, str, float]
"""A method, an attack and a ratio."""
_HOSTILE_CONTROLS = [control for control in CONTROLS if control != "clean"]


@dataclass(frozen=True)
class Summary:
    trials: Trials
    results: dict[tuple[int, str], dict[tuple[str, float], Run]]
    repeats: int

    def runs(self, method: str, attack: str = NO_ATTACK, ratio: float = 0) -> list[Run]:
        return [self.results[repeat, attack][method, ratio] for repeat in range(self.repeats)]

    def outcome(self, method: str, attack: str, ratio: float) -> Outcome:
        width, clean, runs = (
            self.trials.width,
            self.runs(method),
            self.runs(method, attack, ratio),
        )
        kuncheva = partial(estimates.kuncheva, columns=width)
        pairs = [(before.picks, after.picks) for before, after in zip(clean, runs, strict=True)]
        regression = self.trials.splits.data.regression

        def rate(of: Callable[[Mistakes], float | None]) -> Estimate | None:
            known = [value for run in runs if (value := of(run.mistakes)) is not None]
            return estimates.mean_of(known) if known else None

        return Outcome(
            method,
            attack,
            attack in CONTROLS,
            ratio,
            estimates.mean_of([jaccard(*pair) for pair in pairs]),
            estimates.mean_of([kuncheva(*pair) for pair in pairs], lowest=-1),
            estimates.pairwise(jaccard, runs[0].bootstraps, lowest=0),
            estimates.pairwise(kuncheva, runs[0].bootstraps, lowest=-1),
            estimates.nogueira(runs[0].bootstraps, width),
            estimates.mean_of([1 - run.mistakes.error for run in clean], -np.inf if regression else 0),
            estimates.mean_of([1 - run.mistakes.error for run in runs], -np.inf if regression else 0),
            estimates.difference(_rises(clean, runs).tolist()),
            rate(lambda mistakes: mistakes.missed_attacks),
            rate(lambda mistakes: mistakes.false_alarms),
        )

    def _cases(self, attacks: list[str], ratios: Iterable[float]) -> list[Case]:
        methods = [procedure.name for procedure in self.trials.procedures]
        return list(product(methods, attacks, ratios))

    def _harms(self, cases: Iterable[Case]) -> dict[Case, np.ndarray]:
        return {case: _rises(self.runs(case[0]), self.runs(*case)) for case in cases}

    def worst(self, attacks: list[str], ratios: Iterable[float]) -> Worst:
        """Find the method, attack and ratio with the most harm."""
        harms = self._harms(self._cases([*attacks, *_HOSTILE_CONTROLS], ratios))
        method, attack, ratio = worst_case(harms)

        def controls(case: Case) -> dict[Case, np.ndarray]:
            return self._harms((case[0], control, case[2]) for control in CONTROLS)

        return Worst(
            method,
            attack,
            ratio,
            len(harms),
            _mean_mistakes(self.runs(method)),
            _mean_mistakes(self.runs(method, attack, ratio)),
            fair_estimate(harms),
            None if attack in CONTROLS else fair_estimate(self._harms(self._cases(attacks, ratios)), controls),
        )

    def harmful_from(self, attacks: list[str]) -> float | None:
        """Find the least ratio with clear harm. Stepping down until it is unclear needs no allowance for many tests."""
        least = None
        for ratio in reversed(self.trials.ratios):
            if not self.worst(attacks, [ratio]).is_clear:
                break
            least = ratio
        return least

    def change(self, attacks: list[str]) -> Estimate:
        """Estimate how much further than honest copies the worst attack moves the picks, in Kuncheva's index."""

        def similarity(case: Case) -> np.ndarray:
            pairs = zip(self.runs(case[0]), self.runs(*case), strict=True)
            return np.array([estimates.kuncheva(a.picks, b.picks, self.trials.width) for a, b in pairs])

        cases = self._cases([*attacks, *_HOSTILE_CONTROLS], self.trials.ratios)
        return fair_estimate({case: similarity((case[0], "clean", case[2])) - similarity(case) for case in cases})

    def defended(self, name: str, results: Mapping[tuple[int, str], tuple[Run, Run]]) -> Defended:
        """Sum up one defence, beside no defence on the same splits."""
        before, after, undefended = (
            [results[repeat, defence][side] for repeat in range(self.repeats)]
            for defence, side in ((name, 0), (name, 1), (NO_DEFENCE, 1))
        )
        return Defended(
            name,
            "residual" if name == "hostile" else self.trials.procedures[0].name,
            self.trials.defence_ratio,
            float(np.mean([len(run.picks) for run in after])),
            _mean_mistakes(before),
            _mean_mistakes(after),
            estimates.difference(_rises(before, after).tolist()),
            estimates.difference(_rises(after, undefended).tolist()),
        )

    def feature(
        self, method: str, pick: Pick, attacks: list[str], by_bins: list[dict[str, list[int]]]
    ) -> FeatureRecord:
        def share(selections: list[list[int]]) -> float | None:
            return sum(pick.index in picks for picks in selections) / len(selections) if selections else None

        def survival(attack: str, ratio: float) -> float | None:
            pairs = zip(self.runs(method), self.runs(method, attack, ratio), strict=True)
            return share([after.picks for before, after in pairs if pick.index in before.picks])

        return FeatureRecord(
            method,
            pick.name,
            pick.index,
            share(self.runs(method)[0].bootstraps) or 0.0,
            share([picks[method] for picks in by_bins]),
            {attack: [survival(attack, ratio) for ratio in self.trials.ratios] for attack in attacks},
        )

    def transfer(self, attacks: list[str]) -> Iterable[Transfer]:
        ratio, methods = self.trials.transfer_ratio, [procedure.name for procedure in self.trials.procedures]

        def cell(source: str, method: str, poisoned: list[list[int]]) -> Transfer:
            width, pairs = self.trials.width, zip(self.runs(method), poisoned, strict=True)
            return Transfer(
                source,
                method,
                ratio,
                float(np.mean([estimates.kuncheva(a.picks, b, width) for a, b in pairs])),
            )

        for source, method in product(methods if "scramble" in attacks else (), methods):
            yield cell(
                f"{source} (scramble)",
                method,
                [run.others[method] for run in self.runs(source, "scramble", ratio)],
            )
        for attack, method in product([attack for attack in attacks if attack not in DIRECT], methods):
            yield cell(
                f"{attack} (gradient)", method, [run.picks for run in self.runs(method, attack, ratio)]
            )


def _rises(before: list[Run], after: list[Run]) -> np.ndarray:
    return np.array([b.mistakes.loss - a.mistakes.loss for a, b in zip(before, after, strict=True)])


def _mean_mistakes(runs: list[Run]) -> Mistakes:
    fields = zip(*(run.mistakes for run in runs), strict=True)
    return Mistakes._make(None if values[0] is None else float(np.mean(values)) for values in fields)
