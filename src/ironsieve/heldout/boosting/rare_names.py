"""Code the rare names of a column, such as shops or ports, by the labels that they have in other rows."""

import numpy as np

LEVELS = 16
PARTS = 5
_PRIOR_ROWS = 2


def label_codes(
    names: np.ndarray, parts: np.ndarray, target: np.ndarray, weights: np.ndarray, classes: int
) -> np.ndarray:
    """Give each row a code below `LEVELS`, from the rows of the same name in the other parts.

    The code tells their mean label or, with more than two classes, the class that they favour most.
    """
    count, cells = names.max() + 1, names * PARTS + parts

    def elsewhere(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(cells, values, count * PARTS).reshape(count, PARTS)
        return (sums.sum(axis=1, keepdims=True) - sums).ravel()[cells]

    rows, total = elsewhere(weights) + _PRIOR_ROWS, weights.sum(dtype=float) or 1

    def excess(values: np.ndarray) -> np.ndarray:
        """How many standard deviations the name's mean is above that of all rows."""
        # Whole numbers of a small unit add up to the same in any order of the rows.
        deviations = np.rint(256 * (values - (weights * values).sum(dtype=float) / total))
        return (
            elsewhere(weights * deviations) / rows / (np.sqrt(weights @ np.square(deviations) / total) or 1)
        )

    if classes <= 2:
        return (LEVELS / 2 + 0.5 + 5 * excess(target)).clip(0, LEVELS - 1).astype(np.uint8)
    commonest = np.argsort(-np.bincount(target.astype(np.intp), weights), kind="stable")[: LEVELS - 1]
    return np.argmax([np.full(len(names), 0.2), *(excess(target == each) for each in commonest)], axis=0)
