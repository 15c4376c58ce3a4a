"""Cluster the columns, and keep one of each cluster."""

import numpy as np

from ironsieve.errors import InputError, unknown
from ironsieve.preparation.floats import quantities, row_shares, to_unit_range
from ironsieve.preparation.problem import Problem
from ironsieve.selection.criterion import ratio
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.ranking import by_score
from ironsieve.selection.pairwise import pair_with

MOST_COLUMNS = 10_000
_DISSIMILARITIES = ("eigenvalue", "correlation", "regression")


def cmi_cluster() -> Picker:
    """the most relevant column of each cluster, by the distance I(i;Y|j) + I(j;Y|i)"""

    def steps(problem: Problem, k: int) -> Steps:
        columns, relevance = _candidates(problem), problem.entropies.relevance
        one_way = np.array([pair_with(problem.entropies, j).conditional_relevance[columns] for j in columns])
        scores = np.full(len(relevance), -np.inf)
        for members in _clusters(one_way + one_way.T, k, "ward"):
            _nominate(problem, columns[members], relevance[columns[members]], relevance, scores)
        yield from by_score(problem, scores)
        return None

    return Picker(steps, needs_size=True, runs_in_chunks=True, runs_on_sparse=True)


def mici(dissimilarity: str = "eigenvalue") -> Picker:
    """the central column of each cluster of linearly related ones; ignores the label"""
    if dissimilarity not in _DISSIMILARITIES:
        raise unknown("dissimilarity", dissimilarity, _DISSIMILARITIES)

    def steps(problem: Problem, k: int) -> Steps:
        columns = _candidates(problem)
        distances = _linear_distances(_covariance(problem, columns), dissimilarity)
        scores = np.full(len(problem.usable), -np.inf)
        for members in _clusters(distances, k, "average"):
            centrality = -distances[np.ix_(members, members)].sum(axis=1)
            _nominate(problem, columns[members], centrality, np.full(len(scores), len(members)), scores)
        yield from by_score(problem, scores)
        return None

    return Picker(steps, needs_size=True, reads_values=True, needs_label=False)


def _candidates(problem: Problem) -> np.ndarray:
    columns = np.flatnonzero(problem.usable)
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"Clustering compares every pair of columns: {len(columns):,} are past the limit of {MOST_COLUMNS:,}."
        )
    return columns


def _nominate(
    problem: Problem, members: np.ndarray, claims: np.ndarray, worth: np.ndarray, scores: np.ndarray
) -> None:
    """Give its worth to the member with the best claim, or to those that are to be included."""
    chosen = np.intersect1d(members, problem.preparation.include).astype(int)
    chosen = chosen if len(chosen) else members[claims.round(9).argmax()]
    scores[chosen] = worth[chosen]


def _clusters(distances: np.ndarray, count: int, linkage: str) -> list[np.ndarray]:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    size = len(distances)
    clusters = {position: [position] for position in range(size)}
    if size > count:
        # Rounded, so that the last bits, which depend on the order of the rows, break no tie.
        merges = hierarchy.linkage(squareform(distances.clip(0).round(10), checks=False), linkage)
        for merged, (a, b) in enumerate(merges[: size - count, :2].astype(int).tolist(), size):
            clusters[merged] = clusters.pop(a) + clusters.pop(b)
    return [np.sort(members) for members in clusters.values()]


def _covariance(problem: Problem, columns: np.ndarray) -> np.ndarray:
    """Of columns scaled to run from 0 to 1. A name stands for the share of the rows that have it."""
    values, names = quantities(problem, columns)
    weights = problem.sample.weights
    shares = row_shares(problem)
    for position in np.flatnonzero(names):
        levels = problem.sample.codes.column(columns[position])
        values[position] = levels.sizes(weights)[levels.codes]
    to_unit_range(values)
    means = ratio(np.nan_to_num(values) @ shares, ~np.isnan(values) @ shares)
    centred = np.nan_to_num(values - means[:, None]) * np.sqrt(shares)
    return centred @ centred.T


def _linear_distances(covariance: np.ndarray, dissimilarity: str) -> np.ndarray:
    variances = covariance.diagonal()
    mean, spreads = np.add.outer(variances, variances) / 2, np.sqrt(variances)
    correlation = ratio(covariance, np.outer(spreads, spreads))
    if dissimilarity == "eigenvalue":
        distances = mean - np.hypot(np.subtract.outer(variances, variances) / 2, covariance)
    else:
        distances = 1 - np.abs(correlation) if dissimilarity == "correlation" else mean * (1 - correlation**2)
    np.fill_diagonal(distances, 0)
    return distances
