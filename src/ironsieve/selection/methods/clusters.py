"""Cluster the columns, and keep one of each cluster."""

import numpy as np

from ironsieve.errors import InputError, unknown
from ironsieve.progress import tracked
from ironsieve.selection.criterion import ratio
from ironsieve.selection.method import Picker, Steps
from ironsieve.selection.methods.ranking import by_score
from ironsieve.selection.methods.screening import check_candidates, screened
from ironsieve.selection.pairwise import pair_with
from ironsieve.table.floats import quantities, row_shares, to_unit_range
from ironsieve.table.problem import Problem

MOST_COLUMNS = 10_000
_CANDIDATES = 2000
_CELLS_AT_ONCE = 2**22
_DISSIMILARITIES = ("eigenvalue", "correlation", "regression")


def cmi_cluster(candidates: int | None = _CANDIDATES) -> Picker:
    """the most relevant column of each cluster, by the distance I(i;Y|j) + I(j;Y|i)"""
    check_candidates(candidates)

    def steps(problem: Problem, k: int) -> Steps:
        columns, relevance = _within_limit(screened(problem, candidates, k)), problem.entropies.relevance
        one_way = _conditional_relevance(problem, columns)
        scores = np.full(len(relevance), -np.inf)
        for members in _clusters(one_way + one_way.T, k, "ward"):
            _nominate(problem, columns[members], relevance[columns[members]], relevance, scores)
        yield from by_score(problem, scores)
        return None

    return Picker(steps, needs_size=True, runs_in_chunks=True, runs_on_sparse=True)


def mici(dissimilarity: str = "eigenvalue", candidates: int | None = _CANDIDATES) -> Picker:
    """the central column of each cluster of linearly related ones; ignores the label"""
    if dissimilarity not in _DISSIMILARITIES:
        raise unknown("dissimilarity", dissimilarity, _DISSIMILARITIES)
    check_candidates(candidates)

    def steps(problem: Problem, k: int) -> Steps:
        columns = _within_limit(screened(problem, candidates, k, "variance", _variances))
        distances = _linear_distances(_centred(problem, columns), dissimilarity)
        scores = np.full(len(problem.usable), -np.inf)
        for members in _clusters(distances, k, "average"):
            centrality = -distances[np.ix_(members, members)].sum(axis=1)
            _nominate(problem, columns[members], centrality, np.full(len(scores), len(members)), scores)
        yield from by_score(problem, scores)
        return None

    return Picker(steps, needs_size=True, reads_values=True, needs_label=False, runs_on_sparse=True)


def _within_limit(columns: np.ndarray) -> np.ndarray:
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"Clustering compares every pair of columns: {len(columns):,} are past the limit of {MOST_COLUMNS:,}."
        )
    return columns


def _conditional_relevance(problem: Problem, columns: np.ndarray) -> np.ndarray:
    """Find I(i;Y|j) for each pair of these columns, with a row for each j."""
    entropies = problem.entropies.among(columns)
    table = np.empty((len(columns), len(columns)))
    for slot, column in enumerate(tracked(columns.tolist(), "Comparing columns", len(columns))):
        table[slot] = pair_with(entropies, column).conditional_relevance
    return table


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


def _variances(problem: Problem) -> np.ndarray:
    """Find the variance of every column, as `_centred` scales it."""
    sparse = problem.data.features.sparse
    if sparse is not None and np.isfinite(sparse.data).all():
        sparse, shares = sparse.astype(float), row_shares(problem)
        ranges = (sparse.max(axis=0) - sparse.min(axis=0)).toarray().reshape(1, -1)
        scaled = sparse.multiply(1 / np.where(ranges > 0, ranges, np.inf))
        return shares @ scaled.power(2) - (shares @ scaled) ** 2
    columns = np.arange(len(problem.usable))
    parts = np.array_split(columns, min(len(columns), len(columns) * problem.data.rows // _CELLS_AT_ONCE + 1))
    return np.concatenate([np.square(_centred(problem, part)).sum(axis=1) for part in parts])


def _centred(problem: Problem, columns: np.ndarray) -> np.ndarray:
    """Scale columns to run from 0 to 1, and centre and weigh them so that their products are covariances.

    A name stands for the share of the rows that have it.
    """
    values, names = quantities(problem, columns)
    weights = problem.sample.weights
    shares = row_shares(problem)
    for position in np.flatnonzero(names):
        levels = problem.sample.codes.column(columns[position])
        values[position] = levels.sizes(weights)[levels.codes]
    to_unit_range(values)
    missing = np.isnan(values)
    values[missing] = 0
    values -= ratio(values @ shares, np.einsum("cr,r->c", ~missing, shares))[:, None]
    values[missing] = 0
    return values * np.sqrt(shares)


def _linear_distances(centred: np.ndarray, dissimilarity: str) -> np.ndarray:
    covariance = centred @ centred.T
    variances = covariance.diagonal()
    mean, spreads = np.add.outer(variances, variances) / 2, np.sqrt(variances)
    correlation = ratio(covariance, np.outer(spreads, spreads))
    if dissimilarity == "eigenvalue":
        distances = mean - np.hypot(np.subtract.outer(variances, variances) / 2, covariance)
    else:
        distances = 1 - np.abs(correlation) if dissimilarity == "correlation" else mean * (1 - correlation**2)
    np.fill_diagonal(distances, 0)
    return distances
