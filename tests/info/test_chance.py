from itertools import permutations, product

import naive
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy import stats

import ironsieve as iv
from ironsieve.counting.codes import Codes
from ironsieve.counting.compiled import kernel
from ironsieve.counting.partition import Partition
from ironsieve.info.chance import excess
from ironsieve.info.entropies import Entropies, Sample
from ironsieve.info.joint import Known
from ironsieve.info.pairs import PairTables
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.tables import GrowingTables
from ironsieve.poison.certificates import chance as chance_bounds
from ironsieve.selection import greedy
from ironsieve.selection.procedure import prepare
from ironsieve.table.binning.sparse import sparse_by_value
from ironsieve.table.problem import Problem


def partition(values):
    return Partition.of(np.array(values), int(max(values)) + 1)


def entropies_of(columns, y, row_weights=None, class_weights=None):
    codes = Codes.of_partitions(list(map(partition, columns)))
    sample = Sample(codes, partition(y), row_weights, class_weights, debias=True)
    return Entropies(sample, np.arange(len(columns)), Workers(1))


def names(random, rows, levels):
    return [f"r{level}" for level in random.integers(0, levels, rows)]


@kernel
def curves(means):
    values = np.empty((3, len(means)))
    for at, mean in enumerate(means):
        values[:, at] = excess(mean), chance_bounds.rising(mean), chance_bounds.falling(mean)
    return values


def test_excess_is_near_the_poisson_mean():
    means, counts = np.geomspace(1e-3, 300, 60), np.arange(1, 1000)[:, None]
    exact = (stats.poisson.pmf(counts, means) * counts * np.log(counts / means)).sum(axis=0)
    np.testing.assert_allclose(curves(means)[0], exact, rtol=0.02)


def test_excess_splits_into_the_curves_that_the_proof_needs():
    means = np.geomspace(1e-4, 1e3, 3000)
    whole, rising, falling = curves(means)
    np.testing.assert_allclose(rising - falling, whole, atol=1e-14)
    slopes = np.diff([rising, falling]) / np.diff(means)
    assert slopes.min() >= 0 and np.diff(slopes).max() < 1e-11
    assert slopes[1].max() == pytest.approx(chance_bounds.STEEPEST_FALL)
    # Against the logarithm of the mean, the slope falls ever more slowly.
    assert np.diff(slopes[0], 2).min() > -1e-9


@pytest.mark.parametrize("method", naive.GREEDY)
@pytest.mark.parametrize("seed", range(3))
def test_each_criterion_matches_its_corrected_formula(method, seed, monkeypatch):
    monkeypatch.setattr(greedy, "held_back", lambda *_: None)
    random = np.random.default_rng(seed)
    X = random.integers(0, [2, 3, 5, 9, 2, 4], (60, 6))
    y = (X[:, 0] + X[:, 1] + random.integers(0, 2, 60)) % (2 + seed)
    weights = random.integers(1, 4, 60) if seed % 2 else None
    picked = iv.select(X, y, method=method, k=5, bins=9, sample_weight=weights)
    picks, scores, _ = naive.select(X, y, method, 5, weights, debias=True)
    assert (picked.indices, picked.scores) == (picks, pytest.approx(scores, abs=1e-9))
    plain = iv.select(X, y, method=method, k=5, bins=9, sample_weight=weights, debias=False)
    assert plain.scores == pytest.approx(naive.select(X, y, method, 5, weights)[1], abs=1e-9)


@pytest.mark.parametrize("weighing", ["none", "rows", "classes"])
@pytest.mark.parametrize(("levels", "classes"), [(2, 2), (9, 5), (40, 2), (40, 9)])
def test_shuffled_columns_tell_nothing_on_average(levels, classes, weighing):
    random = np.random.default_rng(levels)
    s = random.integers(0, 12, 1000)
    y = np.minimum(random.geometric(0.3 + s / 20) - 1, classes - 1)
    row_weights = random.uniform(0.5, 1.5, 1000) if weighing == "rows" else None
    class_weights = np.minimum(10, np.bincount(y).max() / np.bincount(y)) if weighing == "classes" else None
    entropies = entropies_of([s, *random.integers(0, levels, (300, 1000))], y, row_weights, class_weights)
    for evidence in (entropies.evidence, entropies.evidence_beside([0], np.arange(301))):
        found, expected = (each.ravel()[1:] for each in evidence[:2])
        assert found.mean() == pytest.approx(expected.mean(), rel=0.08, abs=0.1)
        assert evidence.beats_chance(0.01).ravel()[1:].mean() < 0.04


def test_the_joint_mean_is_that_of_every_shuffle_within_blocks():
    column, y, blocks = [0, 0, 1, 2, 1, 0, 1, 1, 2], [0, 1, 1, 0, 2, 0, 1, 1, 0], [0] * 5 + [1] * 4

    def nats(values):
        return 9 * np.log(2) * naive.score("cmi", values, [blocks], y)

    shuffles = [nats(a + b) for a, b in product(set(permutations(column[:5])), set(permutations(column[5:])))]
    known = Known.nothing(Sample(None, partition(y))).after(partition(blocks))
    assert known.evidence(partition(column)) == pytest.approx((nats(column), np.mean(shuffles), 9))


@pytest.mark.parametrize("balance", [False, True])
def test_sparse_codes_and_attack_tables_are_corrected_alike(balance):
    random = np.random.default_rng(0)
    X = random.integers(-1, 4, (300, 6)) * (random.random((300, 6)) < 0.5)
    y = (X[:, 1] > 0) + (random.random(300) < 0.2) * 1
    options = {"method": "jmi", "balance": balance, "sample_weight": random.integers(1, 3, 300)}
    dense, sparse = (iv.select(each, y, k=6, **options) for each in (X, scipy.sparse.csr_matrix(X)))
    assert (sparse.indices, sparse.scores) == (dense.indices, pytest.approx(dense.scores, abs=1e-12))
    problem = Problem(*prepare(X, y, options)[:2], Workers(1))
    tables = GrowingTables(problem.sample, PairTables(problem.sample, np.arange(6), problem.workers))
    np.testing.assert_allclose(tables.entropies(-1), problem.entropies.alone)
    np.testing.assert_allclose(tables.entropies(2), problem.entropies.given(problem.entropies.column(2)))


@pytest.mark.parametrize("weighted", [False, True])
def test_sparse_codes_give_the_tables_of_dense_ones(weighted):
    random = np.random.default_rng(1)
    X, y = random.integers(-1, 4, (200, 6)) * (random.random((200, 6)) < 0.4), random.integers(0, 3, 200)
    weights, columns = random.random(200) if weighted else None, np.array([0, 2, 5])
    codes = sparse_by_value(scipy.sparse.csc_array(X))[0]
    dense = Codes.of_partitions(list(map(codes.column, range(6))))
    found, expected = (
        PairTables(Sample(each, Partition.of(y, 3), weights), columns, Workers(1)) for each in (codes, dense)
    )
    for given in (None, 1):
        np.testing.assert_allclose(found.table(given), expected.table(given), atol=1e-12)


@pytest.mark.parametrize("method", ["mim", "jmi", "mrmr", "cmim", "disr", "fcbf", "cfs"])
@pytest.mark.parametrize("label", ["numeric", "two", "rare", "balanced", "many"])
def test_noise_categories_lose_to_weak_true_columns(method, label):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2000, 12))).add_prefix("c")
    z = X.iloc[:, :4].sum(axis=1) + random.normal(size=2000)
    X = X.assign(region=names(random, 2000, 60), shop=names(random, 2000, 40))
    y = {"numeric": z, "two": z > 0, "many": pd.qcut(z, 20).astype(str)}.get(label, z > 3.3)
    assert sorted(iv.select(X, y, method=method, k=4, balance=label == "balanced").indices) == [0, 1, 2, 3]


def test_a_noise_category_loses_beside_a_true_one():
    random = np.random.default_rng(0)
    shop, price = random.integers(0, 40, 1500), random.normal(size=1500)
    y = random.normal(size=40)[shop] + 0.5 * price + random.normal(size=1500) > 0
    X = pd.DataFrame({"region": names(random, 1500, 40), "shop": shop.astype(str), "price": price})
    assert iv.select(X, y, method="jmi", k=2).names == ["shop", "price"]
    assert iv.select(X, y, method="jmi", k=2, debias=False).names == ["shop", "region"]


def test_true_flags_beat_noise_floats():
    random = np.random.default_rng(0)
    flags = random.random((600, 5)) < 0.3
    X, y = np.c_[flags, random.normal(size=(600, 30))], flags.sum(axis=1) + random.normal(size=600)
    assert sorted(iv.select(X, y, method="jmi", k=5).indices) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("method", ["mrmr", "mifs", "nmifs", "cmim", "icap"])
@pytest.mark.parametrize("share", [0.5, 0.01])
def test_no_pick_is_spent_on_one_odd_value(method, share):
    random = np.random.default_rng(0)
    y = random.random(3000) < share
    X = np.c_[np.arange(3000) == y.argmax(), (2 * y + random.normal(size=3000))[:, None].repeat(3, axis=1)]
    X[:, 1:] += 0.2 * random.normal(size=(3000, 3))
    assert iv.select(X, y, method=method, k=4).indices[-1] == 0


@pytest.mark.parametrize("method", ["mifs-u", "mrmr", "nmifs", "jmim", "cmim", "icap"])
@pytest.mark.parametrize("rows", [30, 400])
def test_skipping_hopeless_candidates_changes_nothing(method, rows, monkeypatch):
    random = np.random.default_rng(rows)
    y = random.integers(0, 2, rows)
    X = random.normal(size=(rows, 600)) + np.outer(y, random.random(600) ** 40)
    X[:, ::2] = X[:, ::2] > 1
    monkeypatch.setattr(greedy, "_CHEAP_CELLS", 0)
    lazily = iv.select(X, y, method=method, k=40)
    monkeypatch.setattr(greedy, "_favourites", lambda *_: None)
    eagerly = iv.select(X, y, method=method, k=40)
    assert (lazily.indices, lazily.beats_chance) == (eagerly.indices, eagerly.beats_chance)
    assert lazily.leads == pytest.approx(eagerly.leads, abs=2e-9)


@pytest.mark.parametrize("options", [{}, {"balance": True}, {"sample_weight": np.linspace(0.1, 3, 2000)}])
def test_joint_information_is_honest(options):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2000, 20)), random.random(2000) < 0.3
    noise = iv.select(X, y, method="jmi", cumulative=True, **options)
    assert max(noise.cumulative) < 0.02 and not any(noise.beats_chance) and "chance" in noise.notes[0]
    plain = iv.select(X, y, method="jmi", cumulative=True, debias=False, **options)
    assert plain.cumulative[-1] > 0.95 * plain.label_entropy and plain.beats_chance == [None] * 10
    X[:, 3] = y ^ (random.random(2000) < 0.1)
    picked = iv.select(X, y, method="jmi", cumulative=True, **options)
    assert picked.cumulative == pytest.approx([picked.relevance[0]] * 10, abs=0.01)


@pytest.mark.parametrize("options", [{}, {"balance": True}, {"debias": False}])
def test_merging_equal_rows_leaves_the_joint_information(planted, options, monkeypatch):
    apart = iv.select(*planted, method="jmi", cumulative=True, **options).cumulative
    monkeypatch.setattr("ironsieve.info.joint._TALL", 1)
    assert iv.select(*planted, method="jmi", cumulative=True, **options).cumulative == pytest.approx(
        apart, abs=1e-12
    )


def test_picks_that_do_not_beat_chance_are_marked(planted):
    picked = iv.select(*planted, method="jmi", k=5)
    assert picked.beats_chance == [True, True, True, False, False]
    assert [line.split()[-1] for line in str(picked).splitlines()[1:]] == "chance yes yes yes no no".split()
    assert picked.notes[0].startswith("2 of the 5 picks did not beat chance") and len(picked.notes) == 1
    assert "chance" not in str(iv.select(*planted, method="jmi", k=3))


@pytest.mark.parametrize("method", ["jmi", "relieff"])
def test_both_halves_of_an_interaction_beat_chance(method):
    X = np.random.default_rng(0).integers(0, 2, (400, 4))
    picked = iv.select(X, X[:, 1] ^ X[:, 3], method=method, k=4, cumulative=True)
    assert {pick.index for pick in picked.features if pick.beats_chance} == {1, 3}
    assert picked.cumulative[-1] > 0.95


def test_a_table_too_small_to_judge_is_named():
    X = np.random.default_rng(0).normal(size=(14, 500))
    assert "too small to judge" in iv.select(X, np.arange(14) % 2, method="jmi").notes[-1]


def test_p_values_of_noise_are_uniform(planted):
    X = np.c_[planted[0], np.random.default_rng(1).normal(size=(600, 1000))]
    found = Problem(*prepare(X, planted[1], {})[:2], Workers(1)).entropies.evidence.p_values()
    assert found[[5, 2, 6]].max() < 1e-12 and stats.kstest(found[8:], "uniform").statistic < 0.05
