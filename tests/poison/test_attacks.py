import json
from dataclasses import replace

import naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.info.pairs import PairTables
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks import gradient
from ironsieve.poison.attacks.campaign import Campaign
from ironsieve.poison.attacks.registry import ATTACKS
from ironsieve.poison.attacks.tables import GrowingTables
from ironsieve.poison.attacks.threat import Capability
from ironsieve.selection.methods.linear import LeastSquares
from ironsieve.selection.procedure import Procedure, prepare
from ironsieve.table.problem import Problem


def attacker_on(X, y):
    data, preparation, _ = prepare(X, y, {})
    procedure = Procedure.of(data, preparation, "jmi", 3, {})
    return Campaign.of(Problem(data, preparation, Workers(1)), procedure, Capability.of(data, {})).attacker


def assert_replays(poison, X, y, **options):
    """The ordinary selection, on the rows as the user gets them."""
    again = iv.select(pd.concat([X, poison.X]), pd.concat([y, poison.y]), **options)
    assert again.indices == poison.after.indices
    assert again.scores == pytest.approx(poison.after.scores)


@pytest.mark.parametrize("kind", ATTACKS)
def test_poison_is_valid_rows_whose_effect_replays(flows, kind):
    X, y = flows
    target = {"evict": "rate", "promote": "jitter"}.get(kind)
    poison = iv.attack(X, y, kind=kind, ratio=0.2, target=target, k=3, method="jmi")
    assert (poison.rows, poison.X.shape, len(poison.y)) == (80, (80, X.shape[1]), 80)
    pd.testing.assert_series_equal(poison.X.dtypes, X.dtypes)
    assert all(poison.X[name].isin(X[name]).all() for name in X.columns.drop("row"))
    assert pd.concat([X, poison.X])["row"].is_unique
    assert_replays(poison, X, y, k=3, method="jmi")
    assert poison.succeeded or target is None
    pd.testing.assert_frame_equal(
        iv.attack(X, y, kind=kind, ratio=0.2, target=target, k=3, method="jmi").X, poison.X
    )


@pytest.mark.parametrize("kind", ATTACKS)
@pytest.mark.parametrize("knowledge", ["perfect", 0.5, "none"])
def test_the_attacker_stays_within_its_capability(flows, kind, knowledge):
    X, y = flows
    target = {"evict": "rate", "promote": "jitter"}.get(kind)
    threat = {"columns": ["rate", "jitter"], "labels": "dos", "box": 0.4, "knowledge": knowledge}
    poison = iv.attack(X, y, kind=kind, rows=30, target=target, k=3, method="jmi", **threat)
    assert set(poison.y) == {"dos"}
    fixed = list(X.columns.drop(["row", "rate", "jitter"]))
    assert len(poison.X[fixed].merge(X[fixed].drop_duplicates())) == 30
    if kind not in ("flip", "clean") and knowledge != 0.5:
        assert (abs(poison.X["rate"] - X["rate"].mean()) <= 0.4 * X["rate"].std()).all()


@pytest.mark.parametrize("method", [*naive.GREEDY, "fisher", "relief"])
def test_the_least_eviction_is_found_for_every_method(flows, method):
    X, y = flows
    target = iv.select(X, y, method=method, k=3).names[-1]
    poison = iv.attack(X, y, target=target, method=method, k=3)
    assert poison.succeeded
    assert target in poison.evicted
    assert_replays(poison, X, y, method=method, k=3)


def test_a_direct_attack_needs_fewer_rows_than_flipping(flows):
    direct, flipped = (
        iv.attack(*flows, kind=kind, target="rate", method="mim", k=3) for kind in ("evict", "flip")
    )
    assert direct.succeeded
    assert 3 * direct.rows < flipped.rows


def test_a_search_that_fails_says_so(flows):
    poison = iv.attack(*flows, target="size", rows=2, least=True, method="mim", k=3)
    assert (poison.succeeded, poison.rows) == (False, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"bins": None},
        {"bins": "mdl"},
        {"bins": "uniform"},
        {"balance": True},
        {"include": "flag"},
        {"drop": "size"},
    ],
)
def test_the_victims_options_are_honoured(flows, options):
    assert_replays(
        iv.attack(*flows, ratio=0.1, k=3, method="jmi", **options), *flows, k=3, method="jmi", **options
    )


@pytest.mark.parametrize("kind", ["scramble", "lasso"])
def test_a_numeric_label_is_binned_again(flows, kind):
    X, y = flows[0].drop(columns="rate"), flows[0]["rate"]
    assert_replays(iv.attack(X, y, kind=kind, ratio=0.2, k=3, method="jmi"), X, y, k=3, method="jmi")


def test_rows_without_a_label_are_not_copied(flows):
    X, y = flows[0], flows[1].where(np.arange(400) % 40 > 0)
    poison = iv.attack(X, y, kind="clean", rows=300, k=3, method="jmi")
    assert poison.y.notna().all()
    assert_replays(poison, X, y, k=3, method="jmi")


def test_poison_made_from_the_attackers_own_data(flows):
    (X, y), own = (part[:250] for part in flows), tuple(part[250:] for part in flows)
    poison = iv.attack(X, y, ratio=0.3, knowledge=own, k=3, method="jmi", drop="row")
    assert poison.succeeded
    assert poison.X["rate"].isin(own[0]["rate"]).all()
    assert_replays(poison, X, y, k=3, method="jmi", drop="row")


def test_poison_comes_in_the_inputs_container(planted):
    X, y = planted
    expected = iv.attack(X, y, rows=20, k=2, method="jmi").X
    for container in (scipy.sparse.csr_array(X), pl.DataFrame(X), pa.table(pd.DataFrame(X))):
        found = iv.attack(container, y.tolist(), rows=20, k=2, method="jmi").X
        assert type(found) is type(container)
        np.testing.assert_array_equal(
            found.toarray() if scipy.sparse.issparse(found) else np.asarray(found), expected
        )


@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
def test_the_gradient_matches_finite_differences(flows, l1_ratio):
    random = np.random.default_rng(0)
    learner, _, fit = gradient.first_fit(LeastSquares(0.03, l1_ratio), attacker_on(*flows), 25, random)
    for _ in range(5):
        step = 1e-4 * random.standard_normal(fit.poison.shape)
        up, down = (learner.fit(fit.poison + sign * step, fit.weights).objective for sign in (1, -1))
        terms = learner.gradient(fit) * step
        assert (up - down) / 2 == pytest.approx(terms.sum(), abs=2e-3 * np.linalg.norm(terms))


@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
def test_the_objective_never_falls(flows, l1_ratio):
    start = gradient.first_fit(
        LeastSquares(0.03, l1_ratio), attacker_on(*flows), 60, np.random.default_rng(0)
    )
    objectives = [fit.objective for fit in gradient.ascent(*start)]
    assert objectives == sorted(objectives)
    assert objectives[-1] > 1.03 * objectives[0]


def test_growing_tables_match_a_recount():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 3, (70, 4)), random.integers(0, 3, 70)
    problem = attacker_on(X[:50], y[:50]).problem
    plain = replace(problem.sample, debias=False)
    tables = GrowingTables(plain, PairTables(plain, np.arange(4), problem.workers))
    tables.entropies(1)
    for row, label in zip(X[50:], y[50:], strict=True):
        tables.add(row, label, 1.0)
    for given in (1, 2):
        expected = [[naive.entropy(f, X[:, given], *extra) for f in X.T] for extra in ([], [y])]
        np.testing.assert_allclose(tables.entropies(given), expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "evcit"}, "Did you mean 'evict'"),
        ({"kind": "evict"}, "needs a target"),
        ({"target": "jitter"}, "not selected"),
        ({"target": "size", "include": "size"}, "forced in"),
        ({"kind": "promote", "target": "size"}, "already selected"),
        ({"kind": "promote", "target": "row"}, "set aside"),
        ({"rows": 5, "ratio": 0.1}, "not both"),
        ({"rows": 10**9}, "rows must be"),
        ({"ratio": -1}, "ratio must be"),
        ({"labels": "worm"}, "Unknown label"),
        ({"knowledge": 2}, "knowledge must be"),
        ({"box": -1}, "box must be"),
    ],
)
def test_bad_attacks_name_the_cause(flows, options, cause):
    with pytest.raises(iv.InputError, match=cause):
        iv.attack(*flows, k=3, method="jmi", **options)


@pytest.mark.parametrize("name", ["poison.csv", "poison.parquet"])
def test_written_poison_reads_back_and_replays(run, flows_file, name):
    options = ["--benign", "normal", "-k", 3, "--method", "jmi", "--drop", "delay"]
    status, out, _ = run(
        "attack", flows_file, *options, "--target", "rate", "--output", flows_file.with_name(name), "--json"
    )
    result, clean, written = json.loads(out), iv.read(flows_file), iv.read(flows_file.with_name(name))
    assert (status, result["succeeded"], written.source.num_rows) == (0, True, result["rows"])
    assert written.source.column_names == clean.source.column_names
    assert set(written.y) <= set(clean.y)
    again = json.loads(run("select", flows_file, flows_file.with_name(name), *options, "--json")[1])
    assert [pick["name"] for pick in again["features"]] == [
        pick["name"] for pick in result["after"]["features"]
    ]


def test_a_second_label_follows_the_poisons_label(flows, tmp_path):
    X, y = flows
    X.assign(attack_type=y.str.upper(), label=y).to_csv(tmp_path / "flows.csv", index=False)
    rows = iv.attack(
        iv.read(tmp_path / "flows.csv"), kind="flip", ratio=0.3, k=3, method="jmi"
    ).source.to_pydict()
    assert rows["attack_type"] == [label.upper() for label in rows["label"]]
