"""Cluster the columns, and keep one of each cluster."""

from collections.abc import Iterator

import numpy as np

from ironsieve.errors import InputError, unknown
from ironsieve.progress import tracked
from ironsieve.selection.criterion import ratio
from ironsieve.selection.greedy import Step
from ironsieve.selection.method import Picker
from ironsieve.selection.methods.ranking import by_score
from ironsieve.selection.methods.screening import check_candidates, screened
from ironsieve.selection.pairwise import pair_with
from ironsieve.table.floats import centred, quantities, row_shares, thin_columns, variances
from ironsieve.table.problem import Problem

MOST_COLUMNS = 10_000
_CANDIDATES = 2000
_DISSIMILARITIES = ("eigenvalue", "correlation", "regression")


def cmi_cluster(candidates: int | None = _CANDIDATES) -> Picker:
    """the most relevant column of each cluster, by the distance I(i;Y|j) + I(j;Y|i)"""
    check_candidates(candidates)

    def steps(problem: Problem, k: int) -> Iterator[Step]:
        columns = _within_limit(screened(problem, candidates, k))
        entropies, each = (
            problem.entropies.among(columns),
            tracked(columns, "Comparing columns", len(columns)),
        )
        one_way = np.array([pair_with(entropies, column).conditional_relevance for column in each])
        relevance = problem.entropies.relevance[columns]
        return _one_of_each(problem, columns, _clusters(one_way + one_way.T, k, "ward"), relevance, relevance)

    return Picker(steps, needs_size=True, runs_in_chunks=True, runs_on_sparse=True)


def mici(dissimilarity: str = "eigenvalue", candidates: int | None = _CANDIDATES) -> Picker:
    """the central column of each cluster of linearly related ones; ignores the label"""
    if dissimilarity not in _DISSIMILARITIES:
        raise unknown("dissimilarity", dissimilarity, _DISSIMILARITIES)
    check_candidates(candidates)

    def steps(problem: Problem, k: int) -> Iterator[Step]:
        columns = _within_limit(screened(problem, candidates, k, "variance", _variances))
        distances = _linear_distances(
            _centred(problem, columns) * np.sqrt(row_shares(problem)), dissimilarity
        )
        clusters = _clusters(distances, k, "average")
        centrality = -distances.sum(axis=1, where=clusters[:, None] == clusters)
        return _one_of_each(problem, columns, clusters, centrality, np.bincount(clusters)[clusters])

    return Picker(steps, needs_size=True, reads_values=True, needs_label=False, runs_on_sparse=True)


def _within_limit(columns: np.ndarray) -> np.ndarray:
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"Clustering compares every pair of columns: {len(columns):,} are past the limit of {MOST_COLUMNS:,}."
        )
    return columns


def _clusters(distances: np.ndarray, count: int, linkage: str) -> np.ndarray:
    """Sort the columns into so many clusters, and give the number of each one's."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(distances) <= count:
        return np.arange(len(distances))
    # Rounded, so that the last bits, which depend on the order of the rows, break no tie.
    merges = hierarchy.linkage(squareform(distances.clip(0).round(10), checks=False), linkage)
    merges[:, 2] = np.arange(len(merges))  # With equal heights there would be no cut for some counts.
    return hierarchy.fcluster(merges, len(merges) - count + 0.5, "distance")


def _one_of_each(
    problem: Problem, columns: np.ndarray, clusters: np.ndarray, claims: np.ndarray, worth: np.ndarray
) -> Iterator[Step]:
    """Rank by their worth the included columns and, of each other cluster, the member with the best claim."""
    is_chosen = np.isin(columns, problem.preparation.include)
    order = np.lexsort((-claims.round(9), ~is_chosen))
    is_chosen[order[np.unique(clusters[order], return_index=True)[1]]] = True
    scores = np.full(len(problem.usable), -np.inf)
    scores[columns[is_chosen]] = worth[is_chosen]
    return by_score(problem, scores)


def _variances(problem: Problem) -> np.ndarray:
    """Find the variance of every column, as `_centred` scales it."""
    found, shares = np.empty(len(problem.usable)), row_shares(problem)
    is_thin, thin = thin_columns(problem, np.arange(len(found)))
    found[is_thin] = variances(thin, shares)
    found[~is_thin] = variances(_centred(problem, np.flatnonzero(~is_thin)), shares)
    return found


def _centred(problem: Problem, columns: np.ndarray) -> np.ndarray:
    """Give columns with a range of 1 and a mean of 0. A name stands for the share of the rows that have it."""
    values, names = quantities(problem, columns)
    for position in np.flatnonzero(names):
        levels = problem.sample.codes.column(columns[position])
        values[position] = levels.sizes(problem.sample.weights)[levels.codes]
    return centred(values, row_shares(problem))


def _linear_distances(weighed: np.ndarray, dissimilarity: str) -> np.ndarray:
    covariance = weighed @ weighed.T
    own = covariance.diagonal()
    mean, correlation = np.add.outer(own, own) / 2, ratio(covariance, np.outer(own**0.5, own**0.5))
    if dissimilarity == "eigenvalue":
        distances = mean - np.hypot(np.subtract.outer(own, own) / 2, covariance)
    else:
        distances = 1 - np.abs(correlation) if dissimilarity == "correlation" else mean * (1 - correlation**2)
    np.fill_diagonal(distances, 0)
    return distances
