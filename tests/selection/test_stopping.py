import json

import numpy as np
import pytest

import ironsieve as iv
from ironsieve.selection.procedure import Procedure, prepare


@pytest.mark.parametrize(("rows", "columns", "classes"), [(60, 300, 2), (1000, 40, 5), (20_000, 10, 2)])
def test_nothing_beats_chance_on_noise(rows, columns, classes):
    kept = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        X, y = random.random((rows, columns)), random.integers(0, classes, rows)
        picked = iv.select(
            X, y, method="jmi", k="auto", sample_weight=random.random(rows) ** 3 if seed % 4 == 1 else None
        )
        kept += picked.notes != ("Stopped at 0 feature(s): nothing beats chance.",)
    assert kept <= 1


@pytest.mark.parametrize("method", ["jmi", "cmim", "mrmr", "mim", "cfs", "fisher"])
@pytest.mark.parametrize("count", [1, 4, 14])
def test_auto_finds_the_planted_features(method, count):
    random = np.random.default_rng(count)
    X, y = random.standard_normal((3000, 60)), random.integers(0, 2, 3000)
    planted = random.choice(60, count, replace=False)
    X[:, planted] += 0.6 * y[:, None]
    picked = iv.select(X, y, method=method, k="auto")
    assert sorted(picked.indices) == sorted(planted)


def test_auto_sees_an_interaction_and_drops_what_is_real_but_slight():
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (40_000, 6))
    assert iv.select(X, X[:, 1] ^ X[:, 4], k="auto", include=[0, 1], method="cmi").indices == [0, 1, 4]
    y = random.random(40_000) < 0.2 + 0.5 * X[:, 2] + 0.04 * X[:, 5]
    picked = iv.select(X, y, method="jmi", k="auto")
    assert picked.indices == [2] and "x5, adds 0." in picked.notes[0] and "too little" in picked.notes[0]
    assert iv.select(X, y, method="jmi", stop=iv.Auto(least=0)).indices == [2, 5]


def test_auto_goes_on_past_a_noise_column(planted):
    def with_noise_second(problem, k):
        for column in (5, 0, 2, 6, 1, 3, 4, 7):
            yield iv.Step(column, 1.0, 0.0)

    picked = iv.select(*planted, method=with_noise_second, k="auto")
    assert picked.indices == [5, 2, 6] and "x1, adds no more than chance" in picked.notes[0]
    assert iv.select(*planted, method=with_noise_second, stop=iv.Auto(patience=1)).indices == [5]


def test_threshold_and_own_rule(planted, flows_file, run):
    ranked = iv.select(*planted, method="mim")
    assert iv.select(*planted, method="mim", threshold=ranked.scores[2]).indices == ranked.indices[:3]
    assert iv.Selector("mim", k=2, threshold=0.1).fit(*planted).selection_.indices == [5, 2]
    assert iv.select(*planted, method="mim", threshold=9, include=0).indices == [0]
    picked = iv.select(
        *planted, method="jmi", k=5, stop=lambda _, picks, step: step.column == 6 and "six is costly"
    )
    assert picked.notes == ("Only 2 of the 5 features could be picked: six is costly.",)
    _, out, err = run("select", flows_file, "--method", "mim", "--threshold", 0.2, "-k", "auto", "--json")
    assert min(each["score"] for each in json.loads(out)["features"]) >= 0.2 and "Stopped at" in err


def test_a_size_that_the_rows_decide_is_never_certified(planted):
    data, preparation, _ = prepare(*planted, {})
    assert Procedure.of(data, preparation, "mim", 3, {}).fixed_size
    for method, k, options in (("mim", "auto", {}), ("mim", 3, {"threshold": 0.1}), ("cfs", 3, {})):
        assert not Procedure.of(data, preparation, method, k, options).fixed_size
    assert iv.certify(*planted, method="mim", k=1, threshold=0.1).safe_up_to == [None]


def test_auto_keeps_many_weak_drivers():
    found = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        X = random.normal(size=(1000, 50))
        y = 0.5 * X[:, :10].sum(axis=1) > random.logistic(size=1000)
        found += iv.select(X, y, method="jmi", k="auto").indices
    assert sum(index < 10 for index in found) >= 36 and sum(index >= 10 for index in found) <= 1
