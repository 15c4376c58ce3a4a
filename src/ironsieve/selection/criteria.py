"""The greedy criteria. f is a candidate, s a selected column, S all of those, and Y the class."""

import numpy as np

from ironsieve.errors import check_number
from ironsieve.selection.criterion import Criterion, ratio


def mim() -> Criterion:
    """I(f;Y)"""
    return Criterion(None)


def mifs(beta: float = 0.5) -> Criterion:
    """I(f;Y) - beta sum I(f;s)"""
    check_number("beta", beta, 0)
    return Criterion(lambda pair: -beta * pair.redundancy, with_relevance=True, penalty=True)


def mifs_u(beta: float = 0.5) -> Criterion:
    """I(f;Y) - beta sum I(f;s) I(s;Y)/H(s)"""
    check_number("beta", beta, 0)
    return Criterion(
        lambda pair: -beta * ratio(pair.selected_relevance, pair.h_s) * pair.redundancy,
        with_relevance=True,
        penalty=True,
    )


def mrmr() -> Criterion:
    """I(f;Y) - mean I(f;s)"""
    return Criterion(lambda pair: -pair.redundancy, "mean", with_relevance=True, penalty=True)


def nmifs() -> Criterion:
    """I(f;Y) - mean I(f;s)/min(H(f), H(s))"""
    return Criterion(
        lambda pair: -ratio(pair.redundancy, np.minimum(pair.h_f, pair.h_s)),
        "mean",
        with_relevance=True,
        penalty=True,
    )


def jmi() -> Criterion:
    """sum I(f,s;Y)"""
    return Criterion(lambda pair: pair.joint_relevance)


def disr() -> Criterion:
    """sum I(f,s;Y)/H(f,s,Y)"""
    return Criterion(lambda pair: pair.joint_relevance / pair.h_fsy)  # Two classes keep H above zero.


def jmim() -> Criterion:
    """min I(f,s;Y)"""
    return Criterion(jmi().term, "min")


def njmim() -> Criterion:
    """min I(f,s;Y)/H(f,s,Y)"""
    return Criterion(disr().term, "min")


def informative_fragments() -> Criterion:
    """min I(f;Y|s)"""
    return Criterion(lambda pair: pair.conditional_relevance, "min")


def cmim() -> Criterion:
    """min(I(f;Y), min I(f;Y|s))"""
    return Criterion(lambda pair: pair.conditional_relevance, "min", with_relevance=True)


def cife() -> Criterion:
    """I(f;Y) - sum [I(f;s) - I(f;s|Y)]"""
    return Criterion(lambda pair: pair.interaction, with_relevance=True)


def icap() -> Criterion:
    """I(f;Y) - sum max(0, I(f;s) - I(f;s|Y))"""
    return Criterion(lambda pair: np.minimum(pair.interaction, 0), with_relevance=True, penalty=True)


def cmi() -> Criterion:
    """I(f;Y|S)"""
    return Criterion(lambda pair: pair.conditional_relevance, "joint")
