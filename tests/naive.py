"""Slow, obvious twins of the fast paths, written from the formulas."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np


def entropy(*columns, weights=None):
    counts = Counter()
    for row, weight in zip(
        zip(*columns, strict=True), np.ones(len(columns[0])) if weights is None else weights, strict=True
    ):
        counts[row] += weight
    total = sum(counts.values())
    return -sum(count / total * math.log2(count / total) for count in counts.values() if count)


def score(method, f, selected, y, weights=None):
    def h(*columns):
        return entropy(*columns, weights=weights) if columns else 0

    def mi(a, b, given=()):
        return h(*a, *given) + h(b, *given) - h(*a, b, *given) - h(*given)

    def over(a, b):
        return a / b if b > 1e-12 else 0

    relevance = mi([f], y)
    if not selected:
        return relevance
    return {
        "mim": lambda: relevance,
        "mifs": lambda: relevance - 0.5 * sum(mi([f], s) for s in selected),
        "mifs-u": lambda: relevance - 0.5 * sum(over(mi([s], y), h(s)) * mi([f], s) for s in selected),
        "mrmr": lambda: relevance - np.mean([mi([f], s) for s in selected]),
        "nmifs": lambda: relevance - np.mean([over(mi([f], s), min(h(f), h(s))) for s in selected]),
        "jmi": lambda: sum(mi([f, s], y) for s in selected),
        "disr": lambda: sum(mi([f, s], y) / h(f, s, y) for s in selected),
        "jmim": lambda: min(mi([f, s], y) for s in selected),
        "njmim": lambda: min(mi([f, s], y) / h(f, s, y) for s in selected),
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


def select(X, y, method, k, weights=None, include=()):
    """Lists of picks, scores and leads."""
    columns, y = X.T.tolist(), list(y)
    picks, scores, leads = [], [], []
    for step in range(k):
        selected = [columns[pick] for pick in picks]
        open_ = {j: score(method, f, selected, y, weights) for j, f in enumerate(columns) if j not in picks}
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
