"""The attack that makes the picks give the worst detector."""

import json

import numpy as np
import pytest
from sklearn.datasets import load_digits

import ironsieve as iv


@pytest.mark.parametrize("method", ["mim", "jmi", "mrmr", "residual", "fisher", "tree"])
def test_harm_blinds_the_detector_to_a_family(two_families, method):
    X, y = two_families
    poison = iv.attack(X, y, kind="harm", ratio=0.3, method=method, k=3)
    after = iv.select(np.vstack([X, poison.X]), np.append(y, poison.y), method=method, k=3)
    assert after.indices == poison.after.indices
    assert {0, 1} <= set(poison.before.indices) and not {0, 1} <= set(after.indices)
    assert poison.succeeded
    assert poison.mistakes_after.missed_attacks > poison.mistakes_before.missed_attacks + 0.05
    assert "missed attacks go from" in " ".join(str(poison).split())


def test_decoys_harm_residual_far_more_than_scramble_does():
    X, y = load_digits(return_X_y=True)
    options = {"ratio": 0.1, "method": "residual", "k": 8}
    harmed, scrambled = (iv.attack(X, y, kind=kind, **options) for kind in ("harm", "scramble"))

    def error(selection):
        from sklearn.ensemble import ExtraTreesClassifier

        kept = X[:, selection.indices]
        return 1 - ExtraTreesClassifier(30, random_state=0).fit(kept[::2], y[::2]).score(kept[1::2], y[1::2])

    clean = error(harmed.before)
    assert error(harmed.after) - clean > max(0.03, 2 * (error(scrambled.after) - clean))


def test_harm_to_a_regression_is_unexplained_variance(two_families):
    X = two_families[0]
    poison = iv.attack(X, X[:, 0] + X[:, 1], kind="harm", ratio=0.3, method="mim", k=2)
    assert poison.mistakes_before.missed_attacks is None
    assert poison.mistakes_after.error > poison.mistakes_before.error


@pytest.mark.parametrize("options", [{}, {"ratio": 0.1, "least": True}, {"ratio": 0.1, "target": 0}])
def test_harm_needs_a_budget_and_no_target(two_families, options):
    with pytest.raises(iv.InputError, match="spends a budget"):
        iv.attack(*two_families, kind="harm", **options)


def test_the_attack_on_update_replays_and_gains_little(two_families):
    X, y = two_families
    saved = iv.select(X, y, method="mim", k=3)
    poison = iv.attack(X, y, kind="harm", ratio=0.3, update=saved)
    after = iv.update(saved, np.vstack([X, poison.X]), np.append(y, poison.y), hostile=600)
    assert after.indices == poison.after.indices
    assert poison.mistakes_after.loss < poison.mistakes_before.loss + 0.02


def test_the_command_attacks_an_update_with_its_saved_options(run, flows_file):
    saved, poison = flows_file.with_name("picks.json"), flows_file.with_name("poison.csv")
    run("select", flows_file, "--method", "mim", "-k", 2, "--bins", 4, "--benign", "normal", "--save", saved)
    options = ["--kind", "harm", "--rows", 80, "--update", saved, "--output", poison, "--json"]
    status, out, err = run("attack", flows_file, *options)
    assert status == 0, err
    after = json.loads(out)["after"]
    again = json.loads(run("update", saved, flows_file, poison, "--hostile", 80, "--json")[1])
    assert (after["method"], after["n_bins"], after["rows"]) == ("mim", 4, 480)
    assert [pick["name"] for pick in after["features"]] == [pick["name"] for pick in again["features"]]
