"""Cross-entropy for classes and squared error for numbers, as functions of a model's margins.

Two classes, and a numeric target, have one output. More classes have one each.
"""

import numpy as np

from ironsieve.counting.compiled import helper
from ironsieve.heldout.boosting.quads import QUAD, add, lane, load, multiply, single, zeros

_ONE = single(1)
_HEAVY = single(8)
"""A heavier row adds to chance as several rows would, or one much repeated row would forbid every split."""


@helper
def lanes_for(outputs: int) -> int:
    return (outputs // QUAD + 1) * QUAD


@helper
def _fourth(number: float) -> float:
    return (number * number) * (number * number)


@helper
def _exp(margin: float) -> float:
    """Within 0.3% up to a margin of 10. Unlike the library's, it vectorises, and is the same on every machine."""
    small = min(max(margin, single(-40)), single(40)) * single(1 / 256)
    power = _ONE + small * (_ONE + small * single(0.5))
    return _fourth(_fourth(_fourth(_fourth(power))))


@helper
def _sum(matrix: np.ndarray, row: int, first: int, squared: bool) -> float:
    """Add up a row from this column on, or its squares. Four running sums hide each addition's latency."""
    width, sums = matrix.shape[1], zeros()
    rest = width - (width - first) % QUAD
    for column in range(first, rest, QUAD):
        values = load(matrix, row * width + column)
        sums = add(sums, multiply(values, values) if squared else values)
    total = (lane(sums, 0) + lane(sums, 1)) + (lane(sums, 2) + lane(sums, 3))
    for column in range(rest, width):
        total += matrix[row, column] * (matrix[row, column] if squared else _ONE)
    return total


@helper
def fill_shares(margins: np.ndarray, shares: np.ndarray) -> None:
    """The probability of each class, or of the second of two."""
    rows, outputs = shares.shape
    source, result = margins.flat, shares.flat
    if outputs == 1:
        for row in range(rows):
            result[row] = _ONE / (_ONE + _exp(-source[row]))
        return
    for cell in range(rows * outputs):
        result[cell] = _exp(source[cell])
    for row in range(rows):
        scale = _ONE / _sum(shares, row, 0, False)
        for output in range(outputs):
            shares[row, output] *= scale


@helper
def fill_slopes(
    margins: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    regression: bool,
    shares: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """Write each row's curvature, summed over the outputs, and its residuals. Return a split's gain by chance."""
    outputs, lanes = margins.shape[1], slopes.shape[1]
    if not regression:
        fill_shares(margins, shares)
    for row in range(len(weights)):
        weight = weights[row]
        if outputs == 1:
            share = margins[row, 0] if regression else shares[row, 0]
            slopes[row, 0] = weight if regression else weight * share * (_ONE - share)
            slopes[row, 1] = weight * (target[row] - share)
            slopes[row, 2] = slopes[row, 3] = 0
        else:
            squares = _sum(shares, row, 0, True)
            for output in range(outputs):
                slopes[row, output + 1] = -weight * shares[row, output]
            for padding in range(outputs + 1, lanes):
                slopes[row, padding] = 0
            slopes[row, 0] = weight * max(_ONE - squares, single(0))
            slopes[row, np.intp(target[row]) + 1] += weight
    variance, curvature = single(0), single(1e-30)
    for row in range(len(weights)):
        squares = slopes[row, 1] * slopes[row, 1] if outputs == 1 else _sum(slopes, row, 1, True)
        variance += squares if weights[row] < _HEAVY else squares * (_HEAVY / weights[row])
        curvature += slopes[row, 0]
    return variance / curvature


@helper
def squared_error(predicted: np.ndarray, row: int, target: float) -> float:
    """Of a predicted number or, for probabilities, the Brier score."""
    if predicted.shape[1] == 1:
        return (predicted[row, 0] - target) * (predicted[row, 0] - target)
    squares = _ONE - single(2) * predicted[row, np.intp(target)]
    for output in range(predicted.shape[1]):
        squares += predicted[row, output] * predicted[row, output]
    return squares
