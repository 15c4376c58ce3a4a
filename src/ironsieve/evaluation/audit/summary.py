"""From an audit's runs to its figures."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from ironsieve.attacks.registry import CONTROLS, DIRECT
from ironsieve.evaluation.audit import estimates
from ironsieve.evaluation.audit.trials import Run, Trials
from ironsieve.info.stability import jaccard
from ironsieve.results.audit import NO_ATTACK, FeatureRecord, Outcome, Transfer
from ironsieve.results.selection import Pick


@dataclass(frozen=True)
class Summary:
    trials: Trials
    results: dict[tuple[int, str], dict[tuple[str, float], Run]]
    repeats: int

    def runs(self, method: str, attack: str = NO_ATTACK, ratio: float = 0) -> list[Run]:
        return [self.results[repeat, attack][method, ratio] for repeat in range(self.repeats)]

    def outcome(self, method: str, attack: str, ratio: float) -> Outcome:
        width, clean, runs = (
            self.trials.data.features.width,
            self.runs(method),
            self.runs(method, attack, ratio),
        )
        kuncheva = partial(estimates.kuncheva, columns=width)
        pairs = [(before.picks, after.picks) for before, after in zip(clean, runs, strict=True)]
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
            estimates.mean_of([run.accuracy for run in clean]),
            estimates.mean_of([run.accuracy for run in runs]),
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
            width, pairs = self.trials.data.features.width, zip(self.runs(method), poisoned, strict=True)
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
