import json

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv

COLOURS = [f"colour_{level}" for level in range(6)]


@pytest.fixture
def one_hot():
    """The colour tells more than size does, but none of its indicators alone does."""
    random = np.random.default_rng(0)
    colour = random.integers(0, 6, 1200)
    y = (colour % 2) ^ (random.random(1200) < 0.1)
    X = pd.DataFrame(
        {"size": 1.3 * y + random.normal(size=1200), "noise": random.random(1200), "colour": colour}
    )
    return pd.get_dummies(X, columns=["colour"]), y, X


@pytest.mark.parametrize("method", ["mim", "jmi", "mrmr", "tree"])
def test_indicators_score_as_their_category_does(one_hot, method):
    X, y, plain = one_hot
    picked = iv.select(X, y, method=method, k=2, together=[COLOURS])
    twin = iv.select(plain, y, method=method, k=2, categorical="colour")
    assert picked.names == [*COLOURS, "size"]
    assert picked.scores[-2:] == pytest.approx(twin.scores)


def test_a_bundle_is_picked_whole_or_not_at_all(one_hot):
    X, y, _ = one_hot
    assert iv.select(X, y, method="jmi", k=1).names == ["size"]
    assert iv.select(X, y, method="jmi", k=1, together=[COLOURS]).names == COLOURS
    assert iv.select(X, y, method="jmi", k=1, together=[COLOURS], include="size").names == ["size"]
    assert iv.select(X, y, method="jmi", k=1, together=[COLOURS], include="colour_3").names == COLOURS
    assert iv.select(X, y, method="jmi", k=1, together=[COLOURS], drop="colour_0").names == COLOURS[1:]


def test_a_copy_within_a_bundle_is_picked_too(one_hot):
    X, y, _ = one_hot
    picked = iv.select(
        X.assign(yes=y, no=1 - y).iloc[:, [0, -2, -1]],
        y ^ (X.noise < 0.2),
        method="jmi",
        k=1,
        together=[["yes", "no"]],
    )
    assert (picked.names, picked.set_aside) == (["yes", "no"], ())


def test_other_verbs_take_bundles_and_nothing_is_proved(one_hot, run, tmp_path):
    X, y, _ = one_hot
    proof = iv.certify(X, y, method="mim", k=1, together=[COLOURS], witnesses=False)
    assert proof.selection.names == COLOURS
    assert any("Nothing is proved" in note for note in proof.notes)
    assert iv.attack(X, y, k=1, together=[COLOURS], ratio=0.02).before.names == COLOURS
    X.assign(label=y).to_csv(tmp_path / "t.csv", index=False)
    out = run("select", tmp_path / "t.csv", "-k", 1, "--together", ",".join(COLOURS), "--json")[1]
    assert [pick["name"] for pick in json.loads(out)["features"]] == COLOURS


@pytest.mark.parametrize(
    ("together", "cause"), [(COLOURS, "lists of columns"), ([[0, 1], [1, 2]], "two lists")]
)
def test_bad_bundles_are_refused(one_hot, together, cause):
    with pytest.raises(iv.InputError, match=cause):
        iv.select(*one_hot[:2], method="jmi", together=together)


def test_an_included_bundle_counts_once_towards_k(one_hot):
    X, y, _ = one_hot
    assert iv.select(X, y, method="jmi", k=1, together=[COLOURS], include=COLOURS).names == COLOURS


def test_a_bundle_works_with_frozen_bins(one_hot):
    X, y, _ = one_hot
    frozen = iv.select(X[X.columns[::-1]], y, method="jmi", k=2, together=[COLOURS], bins=iv.fit_bins(X, y))
    assert frozen.names == [*COLOURS[::-1], "size"]
    assert frozen.scores == pytest.approx(iv.select(X, y, method="jmi", k=2, together=[COLOURS]).scores)


def test_a_note_names_a_bundle_that_pooling_leaves_one_level():
    X = np.random.default_rng(0).normal(size=(200, 5))
    picked = iv.select(X, X[:, 1] > 0, method="jmi", k=2, together=[[1, 2, 3, 4]])
    assert picked.indices == [0]
    assert picked.notes[0].startswith("x1 and the columns that go with it were set aside")
