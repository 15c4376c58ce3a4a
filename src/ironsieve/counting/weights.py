"""Check the weights that a user gives to rows."""

import numpy as np

from ironsieve.errors import InputError


def are_whole(weights: np.ndarray) -> bool:
    """Whether weights are whole numbers, which stand for repeats of a row."""
    return bool(weights.max() < 2**53) and np.array_equal(weights, np.rint(weights))


def checked_weights(sample_weight: object, rows: int) -> np.ndarray | None:
    """Check the weights. Unless they are whole numbers, scale them to add up to the number of rows."""
    if sample_weight is None:
        return None
    try:
        weights = np.array(np.asarray(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold numbers: {error}") from error
    if weights.shape != (rows,):
        raise InputError(
            f"sample_weight must hold one number for each of {rows:,} rows; got shape {weights.shape}."
        )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise InputError("Every sample weight is zero; at least one must be non-zero.")
    if are_whole(weights):
        return weights
    # Other weights have no natural unit, and bin counts and pooling need a number of rows.
    weights /= weights.max()
    return weights * (np.count_nonzero(weights) / weights.sum())
