"""From an audit's runs to its figures."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product, takewhile

import numpy as np

from ironsieve.poison.attacks.registry import CONTROLS, DIRECT
from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.audit import estimates
from ironsieve.poison.audit.result import (
    NO_ATTACK,
    NO_DEFENCE,
    Defended,
    FeatureRecord,
    Outcome,
    Transfer,
    Worst,
)
from ironsieve.poison.audit.trials import Run, Trials
from ironsieve.report.estimate import Estimate
from ironsieve.selection.result import Pick
from ironsieve.stability import jaccard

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
        width = self.trials.width
        clean, runs = self.runs(method), self.runs(method, attack, ratio)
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
            _rise(clean, runs),
            rate(lambda mistakes: mistakes.missed_attacks),
            rate(lambda mistakes: mistakes.false_alarms),
        )

    def _cases(self, attacks: list[str]) -> list[Case]:
        """List the hostile cases, first those that should win a tie."""
        methods = [procedure.name for procedure in self.trials.procedures]
        ordered = product(reversed(self.trials.ratios), [*attacks, *_HOSTILE_CONTROLS], methods)
        return [(method, attack, ratio) for ratio, attack, method in ordered]

    def _pilot(self, method: str, attack: str = NO_ATTACK, ratio: float = 0) -> Run:
        """The run on one more split, which only chooses the worst case. Luck there cannot inflate a figure."""
        return self.results[self.repeats, attack][method, ratio]

    def worst(self, attacks: list[str]) -> Worst:
        """Find the method, attack and ratio with the most harm, and compare it with the controls split by split."""
        cases = self._cases(attacks)
        method, attack, ratio = max(
            cases, key=lambda case: self._pilot(*case).mistakes.loss - self._pilot(case[0]).mistakes.loss
        )
        clean, runs = self.runs(method), self.runs(method, attack, ratio)
        leads = (_rise(self.runs(method, control, ratio), runs) for control in CONTROLS)
        # Stepping down until the harm is unclear needs no allowance for many tests.
        lower = (each for each in reversed(self.trials.ratios) if each <= ratio)
        clear = list(takewhile(lambda each: _rise(clean, self.runs(method, attack, each)).low > 0, lower))
        return Worst(
            method,
            attack,
            ratio,
            len(cases),
            _mean_mistakes(clean),
            _mean_mistakes(runs),
            _rise(clean, runs),
            None if attack in CONTROLS else min(leads),
            min(clear, default=None),
        )

    def change(self, attacks: list[str]) -> Estimate:
        """Estimate how much further than honest copies the worst attack moves the picks, in Kuncheva's index."""
        kuncheva = partial(estimates.kuncheva, columns=self.trials.width)
        method, attack, ratio = min(
            self._cases(attacks),
            key=lambda case: kuncheva(self._pilot(case[0]).picks, self._pilot(*case).picks),
        )
        runs = zip(
            self.runs(method),
            self.runs(method, "clean", ratio),
            self.runs(method, attack, ratio),
            strict=True,
        )
        return estimates.difference(
            [
                kuncheva(clean.picks, honest.picks) - kuncheva(clean.picks, run.picks)
                for clean, honest, run in runs
            ]
        )

    def defended(self, name: str, results: Mapping[tuple[int, str], tuple[Run, Run]]) -> Defended:
        """Sum up one defence, beside no defence on the same splits."""
        before, after, undefended = (
            [results[repeat, defence][side] for repeat in range(self.repeats)]
            for defence, side in ((name, 0), (name, 1), (NO_DEFENCE, 1))
        )
        return Defended(
            name,
            self.trials.procedures[0].name,
            self.trials.defence_ratio,
            float(np.mean([len(run.picks) for run in after])),
            _mean_mistakes(before),
            _mean_mistakes(after),
            _rise(before, after),
            _rise(after, undefended),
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


def _rise(before: list[Run], after: list[Run]) -> Estimate:
    return estimates.difference(
        [b.mistakes.loss - a.mistakes.loss for a, b in zip(before, after, strict=True)]
    )


def _mean_mistakes(runs: list[Run]) -> Mistakes:
    fields = zip(*(run.mistakes for run in runs), strict=True)
    return Mistakes._make(None if values[0] is None else float(np.mean(values)) for values in fields)
