"""From an audit's runs to its figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product, takewhile

import numpy as np

from ironsieve.poison.attacks.registry import AIMED, CONTROLS
from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.audit import estimates
from ironsieve.poison.audit.result import NO_DEFENCE, Defended, FeatureRecord, Outcome, Transfer, Worst
from ironsieve.poison.audit.trials import Case, Run
from ironsieve.report.estimate import Estimate
from ironsieve.selection.result import Pick
from ironsieve.stability import jaccard


def hostile_cases(pilot: Mapping[Case, Run]) -> list[Case]:
    """List the undefended cases with poison that is not honest, first those that should win a tie."""
    cases = [case for case in pilot if case.ratio and case.attack != "clean" and case.defence == NO_DEFENCE]
    return sorted(cases, key=lambda case: (-case.ratio, case.attack in CONTROLS))


def most_harmful(pilot: Mapping[Case, Run]) -> Case:
    """Find the worst case on one split."""
    return max(
        hostile_cases(pilot), key=lambda case: pilot[case].mistakes.loss - pilot[case.clean].mistakes.loss
    )


@dataclass(frozen=True)
class Repeats:
    """The runs of each case on each split, in a table of this `width`."""

    runs: Mapping[Case, Sequence[Run]]
    pilot: Mapping[Case, Run]
    """The runs on one more split, which only choose among cases. Luck there cannot inflate a figure."""
    ratios: Sequence[float]
    width: int

    def _similarities(self, case: Case, method: str | None = None) -> np.ndarray:
        """Compare, split by split, a method's picks from a case's rows with its clean ones, by Kuncheva's index."""
        pairs = zip(self.runs[Case(method or case.method)], self.runs[case], strict=True)
        return np.array(
            [estimates.kuncheva(a.picks, b.others[method or case.method], self.width) for a, b in pairs]
        )

    def _rise(self, before: Case, after: Case) -> Estimate:
        pairs = zip(self.runs[before], self.runs[after], strict=True)
        return estimates.difference([b.mistakes.loss - a.mistakes.loss for a, b in pairs])

    def _mean_mistakes(self, case: Case) -> Mistakes:
        mistakes = [run.mistakes for run in self.runs[case]]
        return type(mistakes[0])._make(
            None if None in own else float(np.mean(own)) for own in zip(*mistakes, strict=True)
        )

    def outcome(self, case: Case) -> Outcome:
        clean, runs = self.runs[case.clean], self.runs[case]
        _, *rates = zip(*(run.mistakes for run in runs), strict=True)
        missed_attacks, false_alarms = (None if None in rate else estimates.mean_of(rate) for rate in rates)
        return Outcome(
            case.method,
            case.attack,
            case.attack in CONTROLS,
            case.ratio,
            estimates.mean_of([jaccard(a.picks, b.picks) for a, b in zip(clean, runs, strict=True)]),
            estimates.mean_of(self._similarities(case), lowest=-1),
            estimates.pairwise(jaccard, runs[0].bootstraps, lowest=0),
            estimates.pairwise(
                partial(estimates.kuncheva, columns=self.width), runs[0].bootstraps, lowest=-1
            ),
            estimates.nogueira(runs[0].bootstraps, self.width),
            _accuracy(clean),
            _accuracy(runs),
            self._rise(case.clean, case),
            missed_attacks,
            false_alarms,
            self._mean_mistakes(case),
        )

    def worst(self) -> Worst:
        """Measure the case with the most harm, and compare it with the controls split by split."""
        case = most_harmful(self.pilot)
        leads = (self._rise(case._replace(attack=control), case) for control in CONTROLS)
        # Stepping down until the harm is unclear needs no allowance for many tests.
        lower = (each for each in reversed(self.ratios) if each <= case.ratio)
        clear = takewhile(lambda each: self._rise(case.clean, case._replace(ratio=each)).low > 0, lower)
        return Worst(
            *case[:3],
            len(hostile_cases(self.pilot)),
            self._mean_mistakes(case.clean),
            self._mean_mistakes(case),
            self._rise(case.clean, case),
            None if case.attack in CONTROLS else min(leads),
            min(clear, default=None),
        )

    def change(self) -> Estimate:
        """Estimate how much further than honest copies the worst attack moves the picks, in Kuncheva's index."""
        case = min(
            hostile_cases(self.pilot),
            key=lambda case: estimates.kuncheva(
                self.pilot[case.clean].picks, self.pilot[case].picks, self.width
            ),
        )
        return estimates.difference(
            self._similarities(case._replace(attack="clean")) - self._similarities(case)
        )

    def defended(self, case: Case) -> Defended:
        """Sum up one defence, beside no defence on the same splits."""
        return Defended(
            case.defence,
            case.method,
            case.ratio,
            float(np.mean([len(run.picks) for run in self.runs[case]])),
            self._mean_mistakes(case.clean),
            self._mean_mistakes(case),
            self._rise(case.clean, case),
            self._rise(case, case._replace(defence=NO_DEFENCE)),
        )

    def feature(self, method: str, pick: Pick, attacks: list[str], by_bins: list[list[int]]) -> FeatureRecord:
        clean = self.runs[Case(method)]

        def share(selections: Sequence[list[int]]) -> float | None:
            return sum(pick.index in picks for picks in selections) / len(selections) if selections else None

        def survival(attack: str, ratio: float) -> float | None:
            pairs = zip(clean, self.runs[Case(method, attack, ratio)], strict=True)
            return share([after.picks for before, after in pairs if pick.index in before.picks])

        survivals = {attack: [survival(attack, ratio) for ratio in self.ratios] for attack in attacks}
        return FeatureRecord(
            method, pick.name, pick.index, share(clean[0].bootstraps) or 0.0, share(by_bins), survivals
        )

    def transfer(self, methods: list[str], attacks: list[str], ratio: float) -> Iterator[Transfer]:
        sources = {
            f"{method} (scramble)": Case(method, "scramble", ratio)
            for method in methods
            if "scramble" in attacks
        }
        sources |= {
            f"{attack} (gradient)": Case(methods[0], attack, ratio)
            for attack in attacks
            if attack not in AIMED
        }
        for (name, case), method in product(sources.items(), methods):
            yield Transfer(name, method, ratio, float(self._similarities(case, method).mean()))


def _accuracy(runs: Sequence[Run]) -> Estimate:
    """Only the R² of a numeric label can fall below zero."""
    values = [1 - run.mistakes.error for run in runs]
    return estimates.mean_of(values, 0 if min(values) >= 0 else -np.inf)
