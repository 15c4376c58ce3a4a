import json

import numpy as np
import pandas as pd
import pytest
from made_up import families, joined, picks_of, poisoned, traffic, written

import ironsieve as iv


@pytest.fixture(scope="module")
def picked():
    return iv.select(*traffic(0), method="jmi", k=2)


def test_update_keeps_what_poison_would_evict(picked):
    X, y = poisoned(*traffic(1), 6000)
    assert "g" in iv.select(X, y, method="jmi", k=2).names
    newer = iv.update(picked, X, y, hostile=6000, reselect=True)
    assert {"a", "b"} <= set(newer.names)
    assert "not dropped" in {change.action for change in newer.revision.changes}


def test_update_takes_a_needed_column_and_drops_a_useless_one(run, tmp_path):
    X, y = traffic(0)
    iv.select(X, y, method="jmi", k=3).save(saved := tmp_path / "picks.json")
    (useless,) = set(iv.load(saved).names) - set("ab")
    later = written(tmp_path / "2.csv", *traffic(1, worms=150))
    assert (
        run(
            "update",
            saved,
            later,
            "--reselect",
            "--hostile",
            60,
            "--save",
            saved,
            "--report",
            tmp_path / "a.html",
        )[0]
        == 0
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


def test_picks_that_pass_are_left_alone_unless_others_are_asked_for():
    X, y = families(0, flood=500, scan=200)
    picked = iv.select(X, y, method="jmi", k=3)
    assert iv.update(picked, X.assign(noise=X.flood + X.scan), y).revision.changes == ()
    assert iv.update(picked, X, y, k=2).revision.dropped == ["noise"]


@pytest.mark.parametrize("week", ["absent", "faked", "flipped"])
@pytest.mark.parametrize("label", ["families", "flag"])
def test_a_pick_stays_without_evidence_on_the_family_that_needs_it(week, label, tmp_path):
    def labelled(X, kinds):
        return X, kinds if label == "families" else kinds != "normal"

    picks_of(*labelled(*families(0, flood=1000, scan=100)), "flood", "scan", include=()).save(
        tmp_path / "picks.json"
    )
    X, kinds = families(1, flood=1000, scan=100 * (week == "flipped"))
    if week == "flipped":
        X, kinds = joined(X, kinds, pd.concat([X[kinds == "scan"]] * 2), ["normal"] * 200)
    elif week == "faked":
        X, kinds = joined(X, kinds, X[kinds == "flood"][:200].add([20, 0, 0]), ["scan"] * 200)
    newer = iv.load(tmp_path / "picks.json")
    for _ in range(2):  # Nor does an update forget the family.
        newer = iv.update(newer, *labelled(X, kinds), k=1, hostile=200)
        assert "scan" in newer.names


def test_a_pick_whose_column_has_died_can_go():
    X, kinds = families(0, flood=1000, rate=0)
    picked = iv.select(X, kinds, method="jmi", k=1)
    moved = X.rename(columns={"flood": "rate", "rate": "flood"})
    assert iv.update(picked, moved, kinds).names == ["flood", "rate"]
    assert iv.update(picked, moved, kinds, max_picks=1).names == ["rate"]
    assert iv.update(picked, moved, kinds, reselect=True).names == ["rate"]


def test_an_update_remembers_a_new_family():
    picked = iv.select(*families(0, flood=1000, worm=0), method="jmi", k=1)
    newer = iv.update(picked, *families(1, flood=1000, worm=100))
    assert iv.update(newer, *families(2, flood=1000, worm=0), k=1).names == ["flood", "worm"]


def test_an_update_keeps_to_the_budget():
    X, y = families(0, flood=1000, scan=0, rate=0)
    picked = iv.select(X, y, k=1, costs={"scan": 9, "rate": 2}, max_cost=3)
    X, y = families(1, flood=1000, scan=200, rate=0)
    newer = iv.update(picked, X, y)
    assert (newer.names, "may cost only 3" in newer.revision.changes[0].why) == (["flood"], True)
    assert iv.update(picked, X.assign(rate=X.rate + X.scan), y).names == ["flood", "rate"]


def test_an_update_keeps_the_codes_of_categories():
    X, y = families(0, flood=1000, scan=0)
    picked = picks_of(X.assign(port=np.resize(["ssh", "www"], len(y))), y, "flood", "port")
    X, y = families(1, flood=1000, scan=200)
    X = X.assign(port=np.resize(["dns", "ssh", "www"], len(y)))
    newer = iv.update(picked, X, y)
    assert newer.revision.added == ["scan"]
    assert newer.transform(X, encode=True).port.equals(picked.transform(X, encode=True).port)
