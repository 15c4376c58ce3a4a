"""Slow, obvious twins of the fast paths, written from the formulas."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations, product

import numpy as np


def entropy(*columns, weights=None):
    counts = Counter()
    for row, weight in zip(
        zip(*columns, strict=True), np.ones(len(columns[0])) if weights is None else weights, strict=True
    ):
        counts[row] += weight
    total = sum(counts.values())
    return -sum(count / total * math.log2(count / total) for count in counts.values() if count)


def excess(mean):
    return mean * math.log1p(1 / mean) - mean**2 / (2 * mean**2 + 7 * mean / 3 + 4)


def by_chance(f, *others, weights=None):
    """The approximate mean I(f; others) over shuffles of f, for whole weights."""
    f, *others = (np.repeat(each, 1 if weights is None else weights) for each in (f, *others))
    blocks = Counter(zip(*others, strict=True)).values()
    shares = [count / len(f) for count in Counter(f).values() if count < len(f)]

    def in_block(size):
        return sum((1 - share) * excess(size * share / (1 - share)) for share in shares)

    return (sum(map(in_block, blocks)) - in_block(len(f))) / len(f) / math.log(2) if others else 0


def score(method, f, selected, y, weights=None, debias=False):
    def h(*columns):
        """Where a column comes before another, that is the one that chance shuffles."""
        if not columns:
            return 0
        chance = sum(by_chance(*columns[first:], weights=weights) for first in range(len(columns) * debias))
        return entropy(*columns, weights=weights) + chance

    def ordered(*columns):
        columns = sorted(columns, key=lambda column: (column is y) - (column is f))
        features = [column for column in columns if column is not y]
        return h(*columns) - max(0, h(*features) - sum(map(h, features)))

    def mi(a, b, given=()):
        if len(given) > 1:
            given = [np.unique(np.transpose(given), axis=0, return_inverse=True)[1]]
        return ordered(*a, *given) + ordered(b, *given) - ordered(*a, b, *given) - ordered(*given)

    def over(a, b):
        return a / b if b > 1e-12 else 0

    relevance = mi([f], y)
    if not selected:
        return relevance
    return {
        "mim": lambda: relevance,
        "mifs": lambda: relevance - 0.5 * sum(mi([f], s) for s in selected),
        "mifs-u": lambda: (
            relevance - 0.5 * sum(over(max(0, mi([s], y)), h(s)) * mi([f], s) for s in selected)
        ),
        "mrmr": lambda: relevance - np.mean([mi([f], s) for s in selected]),
        "nmifs": lambda: relevance - np.mean([over(mi([f], s), min(h(f), h(s))) for s in selected]),
        "jmi": lambda: sum(mi([f, s], y) for s in selected),
        "disr": lambda: sum(mi([f, s], y) / ordered(f, s, y) for s in selected),
        "jmim": lambda: min(mi([f, s], y) for s in selected),
        "njmim": lambda: min(mi([f, s], y) / ordered(f, s, y) for s in selected),
        "if": lambda: min(mi([f], y, [s]) for s in selected),
        "cmim": lambda: min(relevance, *(mi([f], y, [s]) for s in selected)),
        "cife": lambda: relevance - sum(mi([f], s) - mi([f], s, [y]) for s in selected),
        "icap": lambda: relevance - sum(max(0, mi([f], s) - mi([f], s, [y])) for s in selected),
        "cmi": lambda: mi([f], y, selected),
    }[method]()


GREEDY = [
    "mim",
    "mifs",
    "mifs-u",
    "mrmr",
    "nmifs",
    "jmi",
    "disr",
    "jmim",
    "njmim",
    "if",
    "cmim",
    "cife",
    "icap",
    "cmi",
]


def select(X, y, method, k, weights=None, include=(), debias=False):
    """Lists of picks, scores and leads."""
    columns, y = X.T.tolist(), list(y)
    picks, scores, leads = [], [], []
    for step in range(k):
        selected = [columns[pick] for pick in picks]
        open_ = {
            j: score(method, f, selected, y, weights, debias) for j, f in enumerate(columns) if j not in picks
        }
        best = max(open_.values())
        picks.append(
            include[step] if step < len(include) else min(j for j in open_ if open_[j] >= best - 1e-9)
        )
        scores.append(open_.pop(picks[-1]))
        leads.append(scores[-1] - max(open_.values()) if open_ else None)
    return picks, scores, leads


def quantile_bins(column, bins):
    """For each row, the number of its bin among those that are used; missing comes last."""
    counts = Counter(value for value in column if value == value)
    values = sorted(counts)
    if len(values) <= bins:
        number = {value: rank for rank, value in enumerate(values)}
    else:
        ranked = sorted(counts.values(), reverse=True)
        caps = (Fraction(sum(ranked[heavy:]), bins - heavy) for heavy in range(bins))
        cap = next(cap for cap in caps if sum(min(count, cap) for count in ranked) == bins * cap)
        number, below = {}, 0
        for value in values:
            position = (below + Fraction(min(counts[value], cap)) / 2) / cap
            number[value] = math.floor(position) if 2 * position > bins else math.ceil(position) - 1
            below += min(counts[value], cap)
    used = sorted(set(number.values()))
    return [used.index(number[value]) if value == value else max(1, len(used)) for value in column]


def mdl_cuts(values, y):
    """The lowest value of each bin but the first."""
    rows = sorted(zip(values, y, strict=True))
    values, y, n = [value for value, _ in rows], [label for _, label in rows], len(rows)
    cuts = [cut for cut in range(1, n) if values[cut] != values[cut - 1]]
    if not cuts:
        return []
    cut = min(cuts, key=lambda cut: round(cut * entropy(y[:cut]) + (n - cut) * entropy(y[cut:]), 9))
    whole, left, right = (entropy(part) for part in (y, y[:cut], y[cut:]))
    k, k_left, k_right = (len(set(part)) for part in (y, y[:cut], y[cut:]))
    cost = math.log2(n - 1) + math.log2(3**k - 2) - k * whole + k_left * left + k_right * right
    if n * whole - cut * left - (n - cut) * right <= cost:
        return []
    return [*mdl_cuts(values[:cut], y[:cut]), values[cut], *mdl_cuts(values[cut:], y[cut:])]


def relieff(X, y, neighbours, names=()):
    """Scores. Columns in `names` differ by 0 or 1."""
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    scores = np.zeros(X.shape[1])
    for row, label in enumerate(y):
        gaps = np.abs(X - X[row])
        gaps[:, list(names)] = gaps[:, list(names)] > 0
        for other in set(y):
            members = [i for i in gaps.sum(axis=1).argsort() if y[i] == other and i != row][:neighbours]
            pull = -1 if other == label else np.mean(y == other) / np.mean(y != label)
            scores += pull * gaps[members].mean(axis=0) if members else 0
    return scores / len(y)


def information(columns, y, weights=None):
    return (
        entropy(*columns, weights=weights)
        + entropy(y, weights=weights)
        - entropy(*columns, y, weights=weights)
    )


def uncertainty(a, b, weights=None):
    both = entropy(a, weights=weights) + entropy(b, weights=weights)
    return 2 * information([a], b, weights) / both if both else 0


def blocks(X, y, subset, weights=None):
    """For each distinct row of these columns, the weight of each class."""
    found = defaultdict(Counter)
    for row, label in enumerate(y):
        found[tuple(X[row, list(subset)])][label] += 1 if weights is None else weights[row]
    return found


def measure(name, X, y, subset, weights=None):
    columns, w = [X[:, j] for j in subset], np.ones(len(y)) if weights is None else weights
    if name == "information":
        return information(columns, y, weights)
    if name == "merit":
        shared = sum(uncertainty(a, b, weights) for a, b in combinations(columns, 2))
        return sum(uncertainty(f, y, weights) for f in columns) / math.sqrt(len(columns) + 2 * shared)
    if name == "distance":
        centred = X[:, list(subset)] - np.average(X[:, list(subset)], axis=0, weights=w)
        inverse = np.linalg.pinv(np.atleast_2d(np.cov(centred.T, aweights=w, ddof=0)))
        means = {label: np.average(centred[y == label], axis=0, weights=w[y == label]) for label in set(y)}
        return sum(w[y == label].sum() * mean @ inverse @ mean for label, mean in means.items()) / w.sum()
    sizes = blocks(X, y, subset, weights).values()
    return sum(max(each.values()) for each in sizes if name == "consistency" or len(each) == 1) / w.sum()


def first_best(options, score):
    scores = [score(option) for option in options]
    return next(option for option, value in zip(options, scores, strict=True) if value >= max(scores) - 1e-9)


def search(name, score, columns, most):
    """The subset found. `score` takes a sorted tuple."""

    def grown(subset):
        return [tuple(sorted((*subset, j))) for j in columns if j not in subset]

    def shrunk(subset):
        return first_best(list(combinations(subset, len(subset) - 1)), score)

    if name == "exhaustive":
        return first_best([each for size in range(most) for each in combinations(columns, size + 1)], score)
    if name == "backward":
        best = tuple(columns)
        while len(best) > most or (len(best) > 1 and score(shrunk(best)) >= score(best) - 1e-9):
            best = shrunk(best)
        return best
    best = first_best(grown(()), score)
    if name == "best-first":
        met, expanded, stale = set(grown(())), set(), 0
        while stale < 5 and (open_ := sorted(each for each in met - expanded if len(each) < most)):
            expanded.add(parent := first_best(open_, score))
            met.update(grown(parent))
            child = first_best(grown(parent), score)
            best, stale = (child, 0) if score(child) > score(best) + 1e-9 else (best, stale + 1)
        return best
    records = {1: best}
    while len(best) < most and score(larger := first_best(grown(best), score)) > score(best) + 1e-9:
        best = records[len(larger)] = first_best([records.get(len(larger), larger), larger], score)
        while (
            name == "floating"
            and len(best) > 1
            and score(shrunk(best)) > score(records[len(best) - 1]) + 1e-9
        ):
            best = shrunk(best)
            records[len(best)] = best
    return first_best(list(records.values()), score)


def dmifs(X, y, with_interaction, weights=None):
    """Each pick and its score."""
    picks = {}
    while len(picks) < X.shape[1]:
        known = blocks(X, y, picks)
        rows = [row for row in range(len(y)) if len(known[tuple(X[row, list(picks)])]) > 1]
        left, labels, w = X[rows].T, y[rows], None if weights is None else weights[rows]
        scores = {j: information([f], labels, w) for j, f in enumerate(left) if rows and j not in picks}
        for j, s in product(scores, picks if with_interaction else ()):
            scores[j] += (
                score("cmi", left[j], [labels], left[s], w) - information([left[j]], left[s], w)
            ) / len(picks)
        if max(scores.values(), default=0) <= 1e-9:
            break
        best = first_best(list(scores), scores.get)
        picks[best] = scores[best]
    return picks


def fcbf(X, y, weights=None):
    relevance = [round(uncertainty(f, y, weights), 9) for f in X.T]
    picks = []
    for q in sorted(range(X.shape[1]), key=lambda j: -relevance[j]):
        if relevance[q] and all(
            round(uncertainty(X[:, p], X[:, q], weights), 9) < relevance[q] for p in picks
        ):
            picks.append(q)
    return picks


def clusters(distances, count, ward):
    """Merge the closest two until `count` are left, by Ward's rule or by the mean distance."""

    def spread(members):
        return sum(distances[a][b] ** 2 for a, b in combinations(members, 2)) / len(members)

    def gap(pair):
        a, b = pair
        return (
            spread(a + b) - spread(a) - spread(b)
            if ward
            else np.mean([distances[i][j] for i in a for j in b])
        )

    found = [[j] for j in range(len(distances))]
    while len(found) > count:
        a, b = min(combinations(found, 2), key=gap)
        found = [each for each in found if each not in (a, b)] + [sorted(a + b)]
    return found
