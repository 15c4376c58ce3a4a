import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import ironsieve as iv
from ironsieve.production.bounds import shortfall
from ironsieve.production.drift import compared


def traffic(seed, rows=3000, worms=0):
    """A flood shows in a, and a scan in b. A worm shows only in f."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(0, 10, (rows, 8)), columns=list("abcdefgh"))
    y = pd.Series(np.select([X.a > 7, X.b > 7], ["flood", "scan"], "normal"), name="label")
    infected = y.index[y == "normal"][:worms]
    X.loc[infected, "f"], y[infected] = 50, "worm"
    return X, y


def poisoned(X, y, rows, seed=0):
    """Append rows in which g alone tells the label, and the true columns mislead."""
    more, _ = traffic(1000 + seed, rows)
    more["g"] = np.where(more.index % 2, 20, -20)
    labels = pd.Series(np.where(more.g > 0, "scan", "normal"), name="label")
    return pd.concat([X, more], ignore_index=True), pd.concat([y, labels], ignore_index=True)


def written(path, X, y):
    X.assign(label=y).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def picked():
    return iv.select(*traffic(0), method="jmi", k=2)


@pytest.mark.parametrize("are_flags", [True, False])
def test_the_bound_is_the_worst_case_over_every_set_of_hostile_rows(are_flags):
    random = np.random.default_rng(0)
    for _ in range(150):
        rows, hostile = random.integers(1, 9), random.integers(0, 10)
        own, others = (
            random.random((2, rows)) < random.random((2, 1)) if are_flags else random.random((2, rows))
        )
        worst = max(
            own[list(honest)].mean() - others[list(honest)].mean()
            for size in range(max(1, rows - hostile), rows + 1)
            for honest in combinations(range(rows), size)
        )
        assert shortfall("errors", own, others, hostile, 0.01, False).at_most == pytest.approx(
            worst, abs=1e-12
        )


def test_picks_that_are_enough_pass(picked):
    X, y = traffic(1)
    gate = iv.check(picked, X[X.columns[::-1]].assign(leak=y), y, hostile=0.02)
    assert (gate.passed, gate.hostile, gate.would_close, gate.drifted) == (True, 60, (), [])
    assert [each.of for each in gate.overall] == ["errors", "missed attacks", "false alarms"]
    assert {each.of: each.rows for each in gate.classes} == y.value_counts().to_dict()


def test_the_flags_give_the_bound_and_it_holds_on_the_honest_rows(picked):
    X, y = poisoned(*traffic(1, worms=100), 300)
    y[3] = None
    gate = iv.check(picked, X, y, hostile=300)
    own, others = gate.wrong_with_picks, gate.wrong_with_all
    only_picks, only_all = (own & ~others).sum(), (others & ~own).sum()
    assert gate.shortfall == pytest.approx((only_picks - only_all) / 3299)
    assert gate.shortfall_at_most == pytest.approx((only_picks - max(0, only_all - 300)) / 2999)
    assert 0.02 < (own[:3000].sum() - others[:3000].sum()) / 2999 <= gate.shortfall_at_most


def test_a_rare_new_attack_fails_the_gate_and_names_its_column(run, tmp_path):
    first, later = (
        written(tmp_path / "1.csv", *traffic(0)),
        written(tmp_path / "2.csv", *traffic(1, 9000, 20)),
    )
    run("select", first, "--benign", "normal", "-k", 2, "--save", saved := tmp_path / "picks.json")
    status, out, _ = run("check", saved, later, "--json", "--hostile", 0.02, "--report", tmp_path / "a.html")
    found = json.loads(out)
    assert (status, found["would_close"], found["passes_with_them"]) == (1, ["f"], True)
    assert [each["of"] for each in found["overall"] + found["classes"] if not each["passed"]] == ["worm"]
    assert "errors on worm" in (tmp_path / "a.html").read_text("utf-8")
    assert [run("check", saved, first, *more)[0] for more in ([], ["--hostile", "1.5"])] == [0, 2]


def test_a_numeric_label():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 5))
    y = 2 * X[:, 0] + X[:, 1] + random.normal(size=3000) / 5
    assert iv.check(iv.select(X, y, method="jmi", k=2), X, y, hostile=30).passed
    gate = iv.check(iv.select(X, y, method="jmi", k=1), X, y)
    assert (gate.passed, gate.would_close, gate.shortfall) == (False, ("x1",), pytest.approx(0.2, abs=0.03))
    y[:20] = 1e9  # They would make every honest error look small beside the variance.
    gate = iv.check(iv.select(X[20:], y[20:], method="jmi", k=1), X, y, hostile=20, suggest=False)
    assert 0.1 < (gate.wrong_with_picks - gate.wrong_with_all)[20:].mean() <= gate.shortfall_at_most


def test_drift_is_found_and_agrees_with_scipy(picked):
    X, y = traffic(1)
    assert iv.check(picked, X.assign(a=X.a * 1000), y).drifted == ["a"]
    counts = np.array([[40.0, 60, 80, 20], [70, 80, 150, 20]])
    assert compared(*counts)[1] == pytest.approx(chi2_contingency(counts).pvalue, rel=0.05)


@pytest.mark.parametrize("hostile", [-1, 1.0, 3000, "2%", True, float("nan")])
def test_a_bad_number_of_hostile_rows(picked, hostile):
    with pytest.raises(iv.InputError, match="hostile must"):
        iv.check(picked, *traffic(1), hostile=hostile)


def test_update_keeps_what_poison_would_evict(picked):
    X, y = poisoned(*traffic(1), 6000)
    assert "g" in iv.select(X, y, method="jmi", k=2).names
    newer = iv.update(picked, X, y, hostile=6000)
    assert {"a", "b"} <= set(newer.names)
    assert "not dropped" in {change.action for change in newer.revision.changes}


def test_update_takes_a_needed_column_and_drops_a_useless_one(run, tmp_path):
    X, y = traffic(0)
    iv.select(X, y, method="jmi", k=3).save(saved := tmp_path / "picks.json")
    (useless,) = set(iv.load(saved).names) - set("ab")
    later = written(tmp_path / "2.csv", *traffic(1, worms=150))
    assert (
        run("update", saved, later, "--hostile", 60, "--save", saved, "--report", tmp_path / "a.html")[0] == 0
    )
    newer = iv.load(saved)
    assert (newer.revision.added, newer.revision.dropped, newer.revision.is_enough) == (
        ["f"],
        [useless],
        True,
    )
    assert run("check", saved, later)[0] == 0
    assert newer.transform(X).columns.tolist() == newer.names


def test_update_respects_the_limit_and_bundles(picked):
    rows = traffic(1, worms=150)
    newer = iv.update(picked, *rows, max_picks=2)
    assert (set(newer.names), "f" in newer.revision.refused, newer.revision.is_enough) == (
        set("ab"),
        True,
        False,
    )
    bundled = iv.select(*traffic(0), method="jmi", k=2, together=[["f", "h"]])
    assert set(iv.update(bundled, *rows).names) == set("abfh")


def test_small_losses_do_not_add_up(tmp_path):
    """Each of six columns catches its own 0.6% of the rows, so the tolerance of 1% allows one to go."""
    random = np.random.default_rng(0)
    X = random.integers(0, 10, (5000, 7))
    for column in range(1, 7):
        X[30 * column : 30 * column + 30, [0, column]] = 0, 99
    y = np.where((X[:, 0] > 4) | (X == 99).any(axis=1), "one", "two")
    newer = iv.select(X, y, method="jmi", k=7)
    for size in (6, 5, 4, 3):
        iv.update(newer, X, y, k=size, max_picks=1).save(tmp_path / "picks.json")
        newer = iv.load(tmp_path / "picks.json")
    assert len(newer) == 6


def test_update_asks_for_code_that_was_not_saved():
    mine = iv.Criterion(lambda pair: pair.joint_relevance, name="mine")
    picked = iv.select(*traffic(0), method=mine, k=2)
    with pytest.raises(iv.InputError, match="your own method"):
        iv.update(picked, *traffic(1))
    assert iv.update(picked, *traffic(1), method=mine).method == "mine"


@pytest.mark.parametrize("container", ["frame", "file", "command"])
def test_a_selection_from_merged_rows_merges_new_rows_too(container, run, tmp_path):
    X, y = traffic(3, 400)
    X, y = X.iloc[np.arange(1000) % 400], y.iloc[np.arange(1000) % 400]
    X = X.assign(id=np.arange(1000))
    path, picks = written(tmp_path / "rows.csv", X, y.to_numpy()), tmp_path / "picks.json"
    saved = iv.select(iv.read(path, dedupe=True), method="jmi", k=2)
    saved.save(picks)
    if container == "command":
        gate, newer = (json.loads(run(verb, picks, path, "--json")[1]) for verb in ("check", "update"))
        poison = json.loads(run("attack", path, "--rows", 20, "--update", picks, "--json")[1])
        assert (gate["rows"], newer["rows"], poison["before"]["rows"]) == (400, 400, 400)
        return
    given = (X, y) if container == "frame" else (iv.read(path),)
    gate, newer = iv.check(saved, *given, families=y.to_numpy()), iv.update(saved, *given)
    assert (gate.rows, len(gate.wrong_with_all), newer.rows, newer.schema.dedupe) == (400, 1000, 400, True)
    assert [note for note in gate.notes if "repeat" in note] == [
        "Merged 600 of 1,000 rows into the earlier rows that they repeat."
    ]
    poison = iv.attack(*given, rows=20, update=saved)
    assert (poison.before.rows, poison.after.rows) == (400, 420)


def test_another_method_leaves_the_saved_options_behind():
    X, y = traffic(4, 600)
    saved = iv.select(X, y, method="mifs", beta=0.3, k=2)
    assert iv.update(saved, X, y, method="jmi").method == "jmi"
    assert iv.attack(X, y, rows=20, update=saved, method="jmi").after.method == "jmi"
