"""Test from its table of counts whether a column tells anything about the label.

A test on a whole table spreads its power over all the cells. So a column of numbers is also tested for four smooth
shapes, and the tests share the risk. The tails are kept on the safe side where levels or classes are rare.
"""

import math

import numpy as np

_SHAPE_RISKS = np.array([0.72, 0.14, 0.04, 0.04])
"""For polynomials of degree 1 to 4 in the bins' normal scores: a shift, a spread, a skew and a split."""
_TABLE_RISK = 0.06
_LABEL_SHAPES = 0.12
"""The risk of the tests for those shapes in a numeric label, beside that of the tests for them in a column."""
_TINY = 1e-12

Tests = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Statistics and their degrees of freedom, by (test, column), and each test's share of the risk."""


def log_p_values(tables: np.ndarray, ordered_levels: np.ndarray, amounts: bool = False) -> np.ndarray:
    """Find, for each column, the natural logarithm of the probability that chance gives so much.

    Args:
        tables: Rows by (stratum, class, level, column), in which levels may be empty. The strata are the values of
            what is known already, so there is one if nothing is.
        ordered_levels: For each column, how many of its first levels are bins in rising order. 0 for categories.
        amounts: Whether the classes are bins in rising order.

    >>> noise, shift = [[20, 20, 20], [20, 20, 20]], [[30, 20, 10], [10, 20, 30]]
    >>> np.exp(log_p_values(np.dstack([noise, shift])[None], np.array([3, 3]))).round(4).tolist()
    [1.0, 0.0]
    """
    tables = tables * (tables.sum(axis=(1, 2), keepdims=True) > 1)
    by_class, by_level = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
    tests = [_whole_table(tables, by_class, by_level)]
    if ordered_levels.any():
        tests.append(_shapes(tables, ordered_levels, amounts, 1.0))
    if amounts:  # The label has shapes too, in which categories or missing values can differ.
        tests.append(_shapes(tables.swapaxes(1, 2), tables.shape[1], False, _LABEL_SHAPES))
    statistics, freedoms, risks = map(np.concatenate, zip(*tests, strict=True))
    shares = risks[:, None] * (freedoms > 1e-9)
    shares = np.maximum(shares / np.maximum(shares.sum(axis=0), _TINY), _TINY)
    tails = np.where(freedoms > 1e-9, _log_chi_square_tail(statistics, np.maximum(freedoms, 1)), 0)
    # Small tables have few outcomes, and no p-value is below the probability of the table itself.
    tails = np.maximum(tails, _log_probability(tables, by_class, by_level))
    return np.minimum((tails - np.log(shares)).min(axis=0), 0)


def _whole_table(tables: np.ndarray, by_class: np.ndarray, by_level: np.ndarray) -> Tests:
    """Find Pearson's statistic, summed over the strata."""
    rows = np.maximum(by_class.sum(axis=1, keepdims=True), 1)
    expected = np.maximum(by_class * by_level / rows, _TINY)
    class_skews, level_skews = (
        (rows - 2 * each) / np.maximum(rows - each, _TINY) for each in (by_class, by_level)
    )
    excess, skews = tables / expected - 1, class_skews * level_skews
    terms = excess**2 * expected * (1 - 1 / rows) * _damping(excess * skews)
    # A cell adds this much to the degrees of freedom, but damping takes about a quarter of its skewness from its mean.
    means = (by_class > 0) * (1 - by_class / rows) * (by_level > 0) * (1 - by_level / rows)
    means /= 1 + np.abs(skews) / (4 * np.sqrt(expected))
    return terms.sum(axis=(0, 1, 2))[None], means.sum(axis=(0, 1, 2))[None], np.array([_TABLE_RISK])


def _shapes(tables: np.ndarray, ordered_levels: np.ndarray | int, amounts: bool, risk: float) -> Tests:
    """Find Mantel's statistic for each shape in the levels, against each class or the classes' normal scores."""
    by_class, by_level = tables.sum(axis=2), tables.sum(axis=1)
    rows = np.maximum(by_class.sum(axis=1, keepdims=True), 1 + _TINY)
    shapes = _polynomials(by_level.sum(axis=0), ordered_levels, len(_SHAPE_RISKS))
    u, *of_u = _centred(shapes, by_level / rows)
    sums = np.einsum("sclw,sulw->sucw", tables, u)
    if amounts:
        v, *of_v = _centred(_polynomials(by_class.sum(axis=0), by_class.shape[1], 1), by_class / rows)
        sums = np.einsum("sucw,svcw->suvw", sums, v)
    else:  # The cumulants of each class's indicator.
        shares = by_class / rows
        spreads = shares * (1 - shares)
        of_v = [spreads, spreads * (1 - 2 * shares), np.maximum(spreads * (1 - 6 * spreads), 0)]
    variances, thirds, fourths = (
        np.einsum("suw,svw->uvw", a * factor, b)
        for a, b, factor in zip(of_u, of_v, (rows**2 / np.maximum(rows - 1, 0.5), rows, rows), strict=True)
    )
    varies, sums = variances > 1e-9, sums.sum(axis=0)
    variances = np.where(varies, variances, np.inf)
    # The sum moves in jumps of about this size: to one side if it is skewed, and to both if only its tails are long.
    to_both = np.sqrt(np.maximum(fourths / variances - (thirds / variances) ** 2, 0))
    jumps = np.maximum(np.sign(sums) * thirds / variances, to_both)
    squares = sums**2 / variances * _damping(jumps * np.abs(sums) / variances)
    if amounts or len(tables) > 1:
        # Within strata the classes' sums are tied to each other in no simple way, so each is a test of its own.
        first = int(squares.shape[1] == 2)  # Of two classes, one mirrors the other.
        squares, freedoms = (each[:, first:].reshape(-1, each.shape[2]) for each in (squares, varies))
    else:
        squares, freedoms = (squares * (1 - shares)).sum(axis=1), np.maximum(varies.sum(axis=1) - 1, 0)
    # Bartlett's form, since a share of the variance cannot pass 1 and so has a shorter tail than chi-square.
    free = np.maximum((rows - 1).sum(axis=(0, 1)), _TINY)
    bounded = -np.log1p(-np.minimum(squares / free, 1 - _TINY)) * (free - (freedoms + 1) / 2)
    tests_of_each = len(bounded) // len(_SHAPE_RISKS)
    return bounded, freedoms, (risk / tests_of_each * _SHAPE_RISKS).repeat(tests_of_each)


def _polynomials(sizes: np.ndarray, ordered_levels: np.ndarray | int, degree: int) -> np.ndarray:
    """Give orthonormal polynomials of the bins' normal scores, by (degree, level, column). Other levels get 0."""
    sizes = sizes * (np.arange(len(sizes))[:, None] < ordered_levels)
    shares = sizes / np.maximum(sizes.sum(axis=0), _TINY)
    middles = (shares.cumsum(axis=0) - shares / 2).clip(0, 1)
    scores = middles**0.14 - (1 - middles) ** 0.14  # Tukey's form of the normal quantile, up to a factor.
    found = [np.zeros(sizes.shape), (sizes > 0) * 1.0]
    for _ in range(degree):
        higher = scores * found[-1]
        for lower in found[-2:]:
            higher -= (shares * higher * lower).sum(axis=0) * lower
        variance = (shares * higher**2).sum(axis=0)
        found.append(higher / np.sqrt(np.where(variance > 1e-16, variance, np.inf)))
    return np.array(found[2:])


def _centred(scores: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, ...]:
    """Centre scores in each stratum. Also give their second, third and, where above 0, fourth cumulants."""
    centred = scores - np.einsum("ulw,slw->suw", scores, shares)[:, :, None]
    squares = centred**2
    second, third, fourth = (
        np.einsum("sulw,slw->suw", powers, shares) for powers in (squares, squares * centred, squares**2)
    )
    return centred, second, third, np.maximum(fourth - 3 * second**2, 0)


def _damping(excess: np.ndarray) -> np.ndarray:
    """Give the deviance of a Poisson count as a share of its squared z, for a count of 1 + excess times its mean."""
    excess = np.maximum(excess, 1e-4)
    return 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2


def _log_probability(tables: np.ndarray, by_class: np.ndarray, by_level: np.ndarray) -> np.ndarray:
    """Find the logarithm of each table's probability given its margins, by Stirling's formula."""

    def log_factorials(counts: np.ndarray) -> np.ndarray:
        terms = counts * np.log(np.maximum(counts, _TINY)) + np.log(2 * math.pi * counts + 1) / 2
        return terms.sum(axis=(0, 1, 2))

    rows = by_class.sum(axis=1, keepdims=True)
    return log_factorials(by_class) + log_factorials(by_level) - log_factorials(rows) - log_factorials(tables)


def _log_chi_square_tail(statistics: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
    """Use Barndorff-Nielsen's saddlepoint formula, which is within a tenth. SciPy's would take 0.3 s to import."""
    ratios = np.maximum(statistics / freedoms, _TINY)
    ratios = np.where(np.abs(ratios - 1) < 1e-4, 1 + 1e-4, ratios)
    roots = np.sign(ratios - 1) * np.sqrt(freedoms * (ratios - 1 - np.log(ratios)))
    z = roots + np.log((ratios - 1) * np.sqrt(freedoms / 2) / roots) / roots
    # Börjesson and Sundberg's form of the normal tail, which does not underflow.
    tails = -(z**2) / 2 - np.log((0.661 * np.abs(z) + 0.339 * np.sqrt(z**2 + 5.51)) * math.sqrt(2 * math.pi))
    return np.where(z > 0, tails, np.log1p(-np.exp(tails)))
