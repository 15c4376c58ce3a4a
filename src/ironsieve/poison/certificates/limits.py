"""What a poison of some size amounts to, and the size at which it could change a decision of the pipeline."""

import math

import numpy as np

from ironsieve.counting.weights import are_whole
from ironsieve.io.limits import MOST_CLASSES
from ironsieve.poison.attacks.threat import Threat
from ironsieve.poison.certificates.atoms import Dose
from ironsieve.poison.certificates.terms import Provable
from ironsieve.selection.procedure import Procedure
from ironsieve.table.binning import cuts
from ironsieve.table.problem import Problem
from ironsieve.table.source_caps import median_cap, stray_sources

_ROUNDING = 1e-5


def why_no_proof(problem: Problem, procedure: Procedure) -> str | None:
    """Name what, if anything, puts a selection beyond the proof."""
    data, preparation = problem.data, problem.preparation
    has_sources = problem.cap is not None
    obstacles = {
        f"{procedure.name} has no proof": Provable.of(procedure.unstopped, problem.sample.debias) is None,
        "poison can change where the selection stops; give k as a number for a proof": not procedure.fixed_size,
        f"one row can move {problem.rule.name} bins anywhere; freeze them with fit_bins for a proof": (
            problem.rule.proof is None
        ),
        "poison changes the weights that balance the classes": preparation.balance,
        "poison changes which rows are distrusted": preparation.robust,
        "poison moves the bins of a numeric label; bin it beforehand for a proof": data.regression,
        "each row that comes or goes rescales fractional weights; give whole numbers for a proof": (
            data.weights is not None and not are_whole(data.weights)
        ),
        "a hostile source could choose its own weights; give groups or weights for a proof, not both": (
            has_sources and data.weights is not None
        ),
        "a hostile source could take over the rows that it copies; give groups or dedupe for a proof, not both": (
            has_sources and data.schema and data.schema.dedupe
        ),
        "sources of unlabelled rows could move the default cap; give cap as a number for a proof": (
            has_sources and preparation.cap is None and data.positions is not None
        ),
    }
    return next((obstacle for obstacle, applies in obstacles.items() if applies), None)


class Limits:
    """Sizes count rows or, if there are sources, those."""

    def __init__(self, problem: Problem, threat: Threat) -> None:
        self.problem = problem
        self.threat = threat
        sources, weights = problem.data.sources, problem.sample.row_weights
        units = sources.sizes(weights) if sources else weights
        self._heaviest_first = None if units is None else np.sort(units[units > 0])[::-1]
        self.units = problem.data.rows if self._heaviest_first is None else len(self._heaviest_first)
        """How many rows or sources there are."""

    def _entering_and_leaving(self, size: int) -> tuple[int, int]:
        return size * (self.threat != "remove"), size * (self.threat != "add")

    def budget(self, size: int) -> Dose:
        """Find the most weight that a poison of this size can add and remove."""
        entering, leaving = self._entering_and_leaving(size)
        cap, schema = self.problem.cap, self.problem.data.schema
        removed = leaving if self._heaviest_first is None else self._heaviest_first[:leaving].sum()
        new_values = np.inf if cap and entering else float(entering)
        new_classes = 0 if schema and schema.closed_classes else min(new_values, MOST_CLASSES)
        return Dose(float(entering * (cap or 1)), float(removed), new_values, float(new_classes))

    def obstacle(self, size: int) -> str | None:
        """Name a decision that a poison of this size could change. The bounds take them all as fixed."""
        problem, budget = self.problem, self.budget(size)
        schema = problem.data.schema
        if schema and sum(self._entering_and_leaving(size)) * (problem.cap or 1) >= schema.margin.rows:
            return f"more could overturn {schema.margin.reason}"
        if np.sort(problem.sample.class_sizes)[:-1].sum() <= budget.removed * (1 + 1e-9):
            return "more could leave a single class"
        if problem.rule.follows_size and not self._keeps_bins(budget):
            return "more could change the number of bins. Give bins as a number to go further"
        if problem.cap and problem.preparation.cap is None and not self._keeps_cap(size):
            return "more could change the cap on sources. Give cap as a number to go further"
        return None

    def _keeps_bins(self, budget: Dose) -> bool:
        added, removed = budget.added, budget.removed
        held = np.sort(self.problem.sample.class_sizes)[::-1].cumsum()
        total = held[-1]
        needed = cuts.COMMON_SHARE * (total - removed + added)
        fewest = int(held.searchsorted(needed - added - _ROUNDING)) + 1
        most = min(len(held), int(held.searchsorted(needed + removed + _ROUNDING)) + 1)
        if (lacking := needed + removed + _ROUNDING - total) > 0:
            # New classes make up the rest. Each holds at least a row, unless a cap has made the rows lighter.
            most += int(
                budget.new_classes if self.problem.cap else min(budget.new_classes, math.ceil(lacking))
            )
        return cuts.auto_bins(total - removed, max(2, most)) == cuts.auto_bins(total + added, max(2, fewest))

    def _keeps_cap(self, size: int) -> bool:
        assert self.problem.data.sources
        entering, leaving = self._entering_and_leaving(size)
        sizes = np.sort(self.problem.data.sources.sizes())[-self.units :].astype(float)
        lowest = np.append([1.0] * entering, sizes[: len(sizes) - leaving])
        highest = np.append(sizes[min(leaving + stray_sources(sizes), len(sizes) - 1) :], [1e300] * entering)
        return median_cap(lowest) == self.problem.cap == median_cap(highest)
