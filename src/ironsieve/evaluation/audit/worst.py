"""Find the worst of many cases, without letting that choice inflate its figures.

Each split is scored with the case that is worst on the other splits. Luck in a split then cannot choose the case
that is measured on it. All differences are taken within a split, so that what the splits differ by cancels.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

import numpy as np

from ironsieve.evaluation.audit.estimates import difference
from ironsieve.results.audit import Estimate

Case = TypeVar("Case", bound=Hashable)


def worst_case(values: Mapping[Case, np.ndarray], without: int | None = None) -> Case:
    """Find the case with the highest mean over the splits, or over all but one."""
    return max(values, key=lambda case: values[case].sum() - (0 if without is None else values[case][without]))


def fair_estimate(
    values: Mapping[Case, np.ndarray], controls: Callable[[Case], Mapping[Case, np.ndarray]] | None = None
) -> Estimate:
    """Estimate the worst case's value or, given each case's `controls`, its lead over the worst of those."""
    found = []
    for split in range(len(next(iter(values.values())))):
        case = worst_case(values, without=split)
        rivals = controls(case) if controls else None
        found.append(values[case][split] - (rivals[worst_case(rivals, split)][split] if rivals else 0))
    return difference(found)
