"""What `select` gives with no options, and the options that shape that answer."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import TimeSeriesSplit

import ironsieve as iv


def drivers(seed=0, rows=1000, true=10, noise=40, weight=0.5, shift=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, true + noise))
    return X, random.logistic(size=rows) < weight * X[:, :true].sum(axis=1) + shift


@pytest.mark.parametrize(
    ("design", "least"), [({}, 9), ({"rows": 6000, "true": 6, "weight": 0.7, "shift": -5}, 5)]
)
@pytest.mark.parametrize("seed", [1, 2])
def test_many_small_gains_add_up(design, least, seed):
    picks = np.array(iv.select(*drivers(seed, **design)).indices)
    true = design.get("true", 10)
    assert (picks < true).sum() >= least and (picks >= true).sum() <= 1


def test_a_rare_class_keeps_its_column():
    X = np.random.default_rng(0).normal(size=(6000, 8))
    y = np.where(X[:, 5] > 2.5, "rare", np.where(X[:, 1] + X[:, 2] > 0, "up", "down"))
    assert sorted(iv.select(X, y).indices) == [1, 2, 5]


@pytest.mark.parametrize("flags", [False, True])
def test_three_columns_that_tell_only_together(flags):
    X = np.random.default_rng(1).normal(size=(2000, 24))
    y = (X[:, [2, 11, 19]] > 0).sum(axis=1) % 2
    assert sorted(iv.select(X > 0 if flags else X, y).indices) == [2, 11, 19]


def test_a_wide_table_keeps_columns_that_tell_nothing_alone():
    X = np.random.default_rng(0).integers(0, 2, (800, 2500))
    X[:, 7], X[:, 2400] = np.arange(800) % 2, np.arange(800) // 2 % 2
    assert sorted(iv.select(X, X[:, 7] ^ X[:, 2400]).indices) == [7, 2400]


def test_a_column_of_a_thousand_categories_is_used_and_one_of_noise_is_not():
    random = np.random.default_rng(0)
    shop, other = random.integers(1000, size=(2, 12_000))
    X = pd.DataFrame({"x": random.normal(size=12_000), "other": other, "shop": shop}).astype({"shop": str})
    y = 2 * random.normal(size=1000)[shop] + X.x + random.normal(size=12_000) > 0
    picked = iv.select(X, y, categorical=["shop", "other"])
    assert picked.names == ["shop", "x"] and [column.name for column in picked.set_aside] == ["other"]


def test_noise_gives_no_pick_but_a_selector_keeps_one_column_and_warns():
    X, y = drivers(weight=0)
    picked = iv.select(X, y)
    assert not picked.indices and "No column was picked" in str(picked)
    with pytest.warns(UserWarning, match="keeps only 1 column.*nothing beats chance"):
        assert iv.Selector().fit_transform(X, y).shape == (1000, 1)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_the_order_of_the_columns_changes_nothing(load):
    X, y = load(return_X_y=True, as_frame=True)
    first, second = iv.select(X, y), iv.select(X.sample(frac=1, axis=1, random_state=0), y)
    assert (first.names, first.curve) == (second.names, second.curve)


@pytest.mark.parametrize("method", ["residual", "jmi"])
def test_a_range_bounds_the_size(method, planted):
    sizes = [len(iv.select(*planted, method=method, k=k)) for k in ((1, 2), (0, 99), (5, 7))]
    assert sizes == [2, len(iv.select(*planted, method=method, k="auto")), 5]
    with pytest.raises(iv.InputError, match="smaller number first"):
        iv.select(*planted, method=method, k=(3, 2))


def test_a_fixed_size_scores_all_columns_only_on_request(planted, tmp_path):
    quick, full = (iv.select(*planted, k=2, cumulative=cumulative) for cumulative in (False, True))
    assert quick.curve == full.curve._replace(all_columns=None) and full.curve.all_columns > 0.5
    assert "all columns" not in str(quick) + quick._repr_html_()
    quick.save(tmp_path / "picks.json")
    assert iv.load(tmp_path / "picks.json").curve == quick.curve


def test_the_curve_is_shown_saved_and_drawn(planted, tmp_path):
    picked = iv.select(*planted, scoring="roc_auc")
    curve = picked.curve
    assert (curve.scoring, curve.no_columns, len(curve.scores)) == ("roc_auc", 0.5, len(picked))
    assert curve.scores[0] < curve.scores[-1] == pytest.approx(curve.all_columns, abs=0.02)
    assert f"{curve.scores[-1]:.4f}" in str(picked) and f"{curve.all_columns:.4f}" in str(picked)
    assert "<polyline" in picked._repr_html_()
    picked.save(tmp_path / "picks.json")
    assert iv.load(tmp_path / "picks.json").curve == curve
    axes = picked.plot(pytest.importorskip("matplotlib.figure").Figure().subplots())
    assert list(axes.lines[0].get_ydata()) == [0.5, *curve.scores]
    with pytest.raises(iv.InputError, match="curve"):
        iv.select(*planted, method="jmi").plot()


@pytest.mark.parametrize(
    "split", [{"split": "time"}, {"split": "time", "by": "day"}, {"split": TimeSeriesSplit(3)}]
)
def test_what_only_tells_the_date_is_not_picked(split):
    random = np.random.default_rng(1)
    X = pd.DataFrame(random.normal(size=(3000, 6)).cumsum(axis=0)).add_prefix("walk")
    X["cause"], X["day"] = random.normal(size=3000), np.arange(3000) // 100
    y = 1.5 * random.normal(size=20).repeat(150) + X.cause + random.normal(size=3000) > 0
    assert iv.select(X, y, k=1).names != iv.select(X, y, k=1, **split).names == ["cause"]


@pytest.mark.parametrize(("theirs", "ours"), [("cv", "split"), ("random_state", "seed"), ("n_jobs", "jobs")])
def test_the_names_of_scikit_learn_point_to_ours(theirs, ours, planted):
    for call in (lambda **given: iv.select(*planted, **given), iv.Selector):
        with pytest.raises(iv.InputError, match=f"called {ours}"):
            call(**{theirs: 2})


@pytest.fixture
def priced():
    """`exact` tells the label, and the three `rough` columns nearly do."""
    random = np.random.default_rng(0)
    rough = pd.DataFrame(random.normal(size=(2000, 5)), columns=["rough0", "rough1", "rough2", "a", "b"])
    exact = rough.iloc[:, :3].sum(axis=1) + 0.4 * random.normal(size=2000)
    return rough.assign(exact=exact, label=exact > 0)


def test_a_budget_buys_the_best_set_that_it_can(priced):
    cheap = iv.select(priced, "label", costs={"exact": 10}, max_cost=9.5)
    assert sorted(cheap.names) == ["rough0", "rough1", "rough2"] and cheap.curve.costs == (1, 2, 3)
    assert iv.select(priced, "label", costs={"exact": 10}, max_cost=10).names == ["exact"]
    assert "cost 2 of 2.5" in iv.select(priced, "label", costs={"exact": 10}, max_cost=2.5).notes[-1]


def test_the_cheaper_of_two_copies_is_bought(priced):
    assert iv.select(priced.assign(twin=priced.exact), "label", costs={"exact": 10}).names == ["twin"]


def test_columns_that_go_together_are_paid_for_once(priced):
    rough = ["rough0", "rough1", "rough2"]
    costs = dict.fromkeys(rough, 4) | {"exact": 10}
    picked = iv.select(priced, "label", costs=costs, max_cost=4, together=[rough])
    assert picked.names == rough and picked.curve.costs == (4, 4, 4)


@pytest.mark.parametrize("text", ["column,cost\nexact,10\na,0.5\n", "exact;10\r\na;0,5\r\n", "exact,10\n"])
def test_costs_come_from_a_file_and_are_saved(text, priced, run, tmp_path):
    priced.to_csv(rows := tmp_path / "rows.csv", index=False)
    (costs := tmp_path / "costs.csv").write_text(text, newline="")
    status, out, _ = run(
        "select", rows, "--costs", costs, "--max-cost", 2, "--json", "--save", tmp_path / "p.json"
    )
    assert (status, json.loads(out)["curve"]["costs"]) == (0, [1, 2])
    newer = iv.update(iv.load(tmp_path / "p.json"), iv.read(rows))
    assert len(newer) == 2 and "exact" not in newer.names


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"costs": {"exakt": 1}}, "exact"),
        ({"costs": {"exact": -1}}, "cost of 'exact'"),
        ({"costs": [1, 2]}, "must map"),
        ({"max_cost": 0.5}, "buys nothing"),
        ({"max_cost": 2, "costs": {"exact": 3}, "include": ["exact"]}, "include"),
        ({"max_cost": 2, "method": "jmi"}, "cannot weigh costs"),
    ],
)
def test_a_budget_that_makes_no_sense_is_refused(options, cause, priced):
    with pytest.raises(iv.InputError, match=cause):
        iv.select(priced, "label", **options)
