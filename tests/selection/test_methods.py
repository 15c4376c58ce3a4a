import json
from functools import cache
from itertools import combinations

import naive
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_selection import r_regression

import ironsieve as iv
from ironsieve.selection.method import as_picker
from ironsieve.selection.registry import METHODS
from ironsieve.selection.subset_search import searches
from ironsieve.selection.subset_search.searches import SEARCHES

NEW = "dmifs dmifs-interaction cmi-cluster mici fcbf cfs focus lvf search wrapper correlation tree relevant".split()
MEASURES = ["information", "merit", "consistency", "dependence", "distance"]


def coded(seed, rows=120):
    """Few enough levels that many blocks stay mixed. Odd seeds have weights."""
    random = np.random.default_rng(seed)
    X = random.integers(0, [2, 3, 2, 5, 4, 2, 3], (rows, 7))
    y = (X[:, 0] + X[:, 1] * X[:, 5] + (random.random(rows) < 0.2)) % (2 + seed % 3)
    X[:, 2] = np.where(random.random(rows) < 0.5, y, X[:, 2])
    return X, y, random.random(rows) + 0.1 if seed % 2 else None


@cache
def naive_score(measure, seed):
    X, y, weights = coded(seed)
    return cache(lambda subset: naive.measure(measure, X, y, subset, weights))


@pytest.fixture
def xor():
    X = np.random.default_rng(0).integers(0, 2, (500, 12))
    return X, X[:, 4] ^ X[:, 9]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("search", [name for name in SEARCHES if name != "random"])
@pytest.mark.parametrize(("seed", "k"), [(1, 3), (3, None), (5, 5)])
def test_each_search_and_measure_matches_its_twin(search, measure, seed, k):
    X, y, weights = coded(seed)
    score = naive_score(measure, seed)
    picked = iv.select(
        X, y, method="search", search=search, measure=measure, k=k, bins=None, sample_weight=weights
    )
    expected = naive.search(search, score, range(7), k or 7)
    prefixes = [tuple(sorted(picked.indices[: size + 1])) for size in range(len(picked))]
    assert picked.scores == pytest.approx(list(map(score, prefixes)), abs=1e-9)
    assert (len(picked), picked.scores[-1]) == (len(expected), pytest.approx(score(expected), abs=1e-9))


@pytest.mark.parametrize("measure", MEASURES)
def test_enough_random_draws_find_the_best_pair(measure):
    X, y, _ = coded(2)
    best = naive.search("exhaustive", score := naive_score(measure, 2), range(7), 2)
    picked = iv.select(X, y, method="search", search="random", measure=measure, k=2, bins=None)
    assert picked.scores[-1] == pytest.approx(score(best))


def test_floating_takes_back_a_pick_that_forward_keeps(xor):
    X, y = xor
    X[:, 0] = y ^ (np.random.default_rng(1).random(500) < 0.2)
    X[:, 4] = np.where(X[:, 0] == y, X[:, 4], y)  # So that it is the best second pick.
    X[:, 9] = X[:, 4] ^ y
    found = {name: iv.select(X, y, method="search", search=name).indices for name in ("forward", "floating")}
    assert found["forward"][0] == 0
    assert sorted(found["floating"]) == [4, 9]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("branching", [True, False])
def test_focus_is_the_smallest_consistent_subset(seed, branching, monkeypatch):
    X, y, weights = coded(seed, rows=40)
    tolerance = [0, 0.08][seed // 3]
    goal = naive.measure("consistency", X, y, range(7), weights) - tolerance - 1e-9
    subsets = (each for size in range(1, 8) for each in combinations(range(7), size))
    smallest = next(each for each in subsets if naive.measure("consistency", X, y, each, weights) >= goal)
    if not branching:
        monkeypatch.setattr(searches, "proves_smallest", lambda *_: False)
    for method in ("focus", "lvf"):
        picked = iv.select(X, y, method=method, tolerance=tolerance, bins=None, sample_weight=weights)
        assert naive.measure("consistency", X, y, picked.indices, weights) >= goal
        assert len(picked) == len(smallest)


@pytest.mark.parametrize("seed", range(6))
def test_dmifs_fcbf_and_cfs_match_their_twins(seed):
    X, y, weights = coded(seed)
    for method in ("dmifs", "dmifs-interaction"):
        picked = iv.select(X, y, method=method, bins=None, sample_weight=weights)
        expected = naive.dmifs(X, y, method != "dmifs", weights)
        assert (picked.indices, picked.scores) == (list(expected), pytest.approx(list(expected.values())))
    assert iv.select(X, y, method="fcbf", bins=None, sample_weight=weights).indices == naive.fcbf(
        X, y, weights
    )
    picked = iv.select(X, y, method="cfs", bins=None, sample_weight=weights)
    assert tuple(sorted(picked.indices)) == naive.search(
        "best-first", naive_score("merit", seed), range(7), 7
    )


def test_columns_with_over_256_levels():
    X = np.random.default_rng(0).integers(0, [3, 300, 4, 2], (900, 4))
    y = (X[:, 0] + X[:, 1]) % 2
    assert iv.select(X, y, method="dmifs-interaction", bins=None).indices == list(naive.dmifs(X, y, True))
    assert sorted(iv.select(X, y, method="focus", bins=None).indices) == [0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_cmi_cluster_matches_its_twin(seed):
    X, y, w = coded(seed)
    distances = [
        [naive.score("cmi", a, [b], y, w) + naive.score("cmi", b, [a], y, w) for a in X.T] for b in X.T
    ]
    clusters = naive.clusters(distances, 3, ward=True)
    expected = {max(members, key=lambda j: naive.information([X[:, j]], y, w)) for members in clusters}
    assert set(iv.select(X, y, method="cmi-cluster", k=3, bins=None, sample_weight=w).indices) == expected


@pytest.mark.parametrize("dissimilarity", ["eigenvalue", "correlation", "regression"])
def test_mici_matches_its_twin(dissimilarity):
    random = np.random.default_rng(0)
    X = random.standard_normal((200, 4)) @ random.standard_normal((4, 12)) + random.random((200, 12))

    def distance(a, b):
        errors = [np.var(v - np.polyval(np.polyfit(u, v, 1), u)) for u, v in ((a, b), (b, a))]
        return {
            "eigenvalue": np.linalg.eigvalsh(np.cov(a, b))[0],
            "correlation": 1 - abs(np.corrcoef(a, b)[0, 1]),
            "regression": np.mean(errors),
        }[dissimilarity]

    scaled = (X / np.ptp(X, axis=0)).T
    distances = np.array([[distance(a, b) for a in scaled] for b in scaled])
    clusters = naive.clusters(distances, 4, ward=False)
    expected = {each[distances[each][:, each].sum(axis=1).round(9).argmin()] for each in clusters}
    assert set(iv.select(X, X[:, 0] > 0, method="mici", k=4, dissimilarity=dissimilarity).indices) == expected


def test_correlation_matches_scikit_learn(planted):
    X, y = planted
    picked = iv.select(X, y, method="correlation")
    assert picked.scores == pytest.approx(np.abs(r_regression(X, y))[picked.indices])


def test_xor(xor):
    for method in ("jmi", "disr", "if", "cife", "cmi", "dmifs-interaction"):
        assert iv.select(*xor, method=method, k=2, include=4).indices == [4, 9]
    assert iv.select(*xor, method="mim", k=2, include=4).indices != [4, 9]
    for measure in ("information", "consistency", "dependence"):
        for k in (2, None):
            picked = iv.select(*xor, method="search", search="exhaustive", measure=measure, k=k)
            assert sorted(picked.indices) == [4, 9]


@pytest.mark.parametrize("method", METHODS)
def test_no_method_picks_a_column_twice_in_disguise(planted, method):
    X, y = planted
    level = (X[:, 2] > 0).astype(int) + (X[:, 2] > 2)
    X = np.column_stack([X[:, 5], X[:, 5], -X[:, 5], level, (level + 1) % 3, X[:, 0]])
    picks = iv.select(X, y, method=method, k=6).indices
    # To a method that reads values, numbers whose bins coincide are different columns.
    allowed = {0, 3, 4, 5} if as_picker(METHODS[method]()).reads_values else {0, 3, 5}
    assert picks and set(picks) <= allowed


@pytest.mark.parametrize("method", NEW)
def test_mixed_columns_weights_and_forced_picks_in_every_interface(flows, flows_file, run, method):
    X, y = flows
    weights, order = np.random.default_rng(0).random(400), np.random.default_rng(1).permutation(400)
    options = {"method": method, "k": 3, "include": "jitter", "drop": "size", "balance": True}
    picked = iv.select(X, y, sample_weight=weights, **options)
    assert picked.names[0] == "jitter" and not {"size", "row"} & set(picked.names)
    shuffled = clone(iv.Selector(jobs=1, **options)).fit(X.iloc[order], y[order], weights[order]).selection_
    assert (shuffled.names, shuffled.scores) == (picked.names, pytest.approx(picked.scores))
    status, out, _ = run("select", flows_file, "--method", method, "-k", 2, "--json")
    assert (status, [each["name"] for each in json.loads(out)["features"]]) == (
        0,
        iv.select(X, y, method=method, k=2).names,
    )


def test_every_new_method_and_an_own_criterion_can_be_audited(planted):
    own = iv.Criterion(lambda pair: pair.joint_relevance, name="mine")
    study = iv.audit(
        planted[0][:80, 4:], planted[1][:80], methods=[*NEW, "jmi", own], k=1, attacks="scramble", ratios=0.1,
        repeats=2, bootstraps=3, folds=2, draws=10, jobs=1,
    )  # fmt: skip
    assert study.methods == [*NEW, "jmi", "mine"]
    assert study.outcome("mine", "flip", 0.1)[1:] == study.outcome("jmi", "flip", 0.1)[1:]


def test_a_method_finds_its_own_size_and_says_why_it_is_short():
    X = np.random.default_rng(0).integers(0, 2, (3000, 30))
    y = X[:, :13].sum(axis=1) > 6
    assert sorted(iv.select(X, y, method="cfs").indices) == list(range(13))
    assert iv.select(X, y, method="cfs", k=4).indices == iv.select(X, y, method="cfs").indices[:4]
    assert iv.select(X, X[:, 3], method="dmifs", k=5).notes == (
        "Only 1 of the 5 features could be picked: they fix every row's class.",
    )


def test_own_parts(planted):
    def term(pair):  # A NaN would not get through this.
        return np.where(pair.interaction < 0, pair.interaction, 0)

    mine, icap = (
        iv.select(*planted, method=each) for each in (iv.Criterion(term, with_relevance=True), "icap")
    )
    assert (mine.method, mine.features) == ("custom", icap.features)
    picked = iv.select(*planted, method="search", measure=lambda _, subset: -len({1, 7} ^ set(subset)))
    assert picked.indices == [1, 7]
    assert iv.select(*planted, method="search", search=lambda space: space.candidates[4:6]).indices == [5, 4]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"search": "exhaustive", "measure": "merit", "k": 10}, "would score 19,415,908,147,835 subsets"),
        ({"search": "exhaustive", "measure": "merit"}, r"about 10\^30 subsets"),
        ({"search": "random", "draws": 10**12}, "random search would score"),
        ({"search": "sideways"}, "Unknown search"),
        ({"measure": "beauty"}, "Unknown measure"),
        ({"measure": "merit", "tolerance": 0.1}, "A tolerance needs"),
        ({"measure": lambda *_: np.nan}, "finite number"),
        ({"search": lambda _: [100]}, "not among its candidates"),
        ({"method": "wrapper", "classifier": "oracle"}, "Unknown classifier"),
        ({"method": "mici", "k": "auto"}, "k must be a count"),
        ({"method": iv.Criterion(lambda pair: pair.h_f * np.nan)}, "NaN"),
    ],
)
def test_bad_parts_and_hopeless_searches_are_refused(options, cause):
    X = np.random.default_rng(0).random((100, 100))
    with pytest.raises(iv.InputError, match=cause):
        iv.select(X, X[:, 0] > 0.5, **{"method": "search", **options})
