import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import ironsieve as iv


def picks(X, y, names, **options):
    return iv.select(X, y, method="mim", k=len(names), include=names, **options)


@pytest.fixture(scope="module")
def wide(traffic):
    return picks(*traffic, ["size", *"abcde"])


@pytest.fixture(scope="module")
def study(traffic, wide):
    return iv.evade(wide, *traffic)


def test_one_cell_blinds_a_plain_detector_and_not_a_hardened_one(study):
    assert study.counts == (0, 1, 2)
    assert study.detected[0] > 0.99 and study.detected[1] < 0.1
    assert study.detected_if_hardened[0] > 0.99 and study.detected_if_hardened[2] > 0.8
    assert study.weakest[0] == "size" and len(study.weakest) == 6
    for shares in study.detected, study.detected_if_hardened:
        assert list(shares) == sorted(shares, reverse=True)


def test_families_add_up_to_the_whole(study):
    assert set(study.by_family) == {"flood", "scan"}
    tried, plain, hardened = zip(*study.by_family.values(), strict=True)
    assert sum(tried) == study.tried == study.attacks
    assert np.average(plain, 0, tried) == pytest.approx(study.detected)
    assert np.average(hardened, 0, tried) == pytest.approx(study.detected_if_hardened)


def test_every_view_says_what_was_measured(study):
    for text in " ".join(str(study).split()), study.to_html(), json.dumps(study.to_dict(), allow_nan=False):
        assert "no proof about packets" in text and "scan" in text


def test_order_of_rows_and_columns_and_threads_change_nothing(traffic, wide, study):
    X, y = traffic
    order = np.random.default_rng(0).permutation(len(y))
    assert iv.evade(wide, X.iloc[order, ::-1], y.iloc[order], jobs=1) == study


def test_forgeable_alone_means_all_of_those_at_once(traffic, wide):
    some = iv.evade(wide, *traffic, forgeable=["size", "a", "b", "noise"])
    assert (some.rewrites, some.counts, set(some.weakest)) == (None, (0, 1, 3), {"size", "a", "b"})
    assert some.detected[-1] < 0.1 and some.detected_if_hardened[-1] > 0.8
    every = iv.evade(wide, *traffic, forgeable=wide.names, most_attacks=60)
    assert every.tried <= 60 and max(every.detected[-1], every.detected_if_hardened[-1]) < 0.02


def test_picks_that_cannot_be_set_lose_nothing(traffic, wide):
    study = iv.evade(wide, *traffic, rewrites=2, forgeable="noise")
    assert study.detected == study.detected_if_hardened == (study.detected[0],) * 3
    assert study.weakest == () and len(study.rows) == 0 and "none of the picks" in str(study)


def test_an_amount_that_can_only_grow_hides_small_attacks_and_not_large_ones(traffic):
    X, y = traffic
    for sizes, is_hidden in (X["size"], True), (300 - X["size"], False):
        own = X.assign(size=sizes)
        study = iv.evade(picks(own, y, ["size"]), own, y, forgeable="grow:size")
        assert study.detected[1] == pytest.approx(0 if is_hidden else 1, abs=0.05)
        assert study.growing == ("size",)
    assert study.rows["size"].min() >= sizes[y != "normal"].min()


def test_exported_rows_are_attacks_with_few_picks_rewritten(traffic, wide):
    X, y = traffic
    X = X.assign(noise=np.arange(len(y)) + 0.5)  # So that each copy shows which row it was.
    y = y.mask(X.index % 50 == 0)
    study = iv.evade(wide, X, y, rewrites=2, forgeable=["size", "a", "b"], most_attacks=1)
    origins = study.rows.noise.astype(int)
    changed = study.rows != X.iloc[origins].reset_index(drop=True)
    assert study.rows.dtypes.equals(X.dtypes) and list(study.labels) == list(y[origins])
    assert set(origins) == set(np.flatnonzero(y.isin(["flood", "scan"])))
    assert changed.sum(axis=1).max() == 2 and list(changed.columns[changed.any()]) == ["size", "a", "b"]


def test_exported_rows_harden_the_users_model(traffic, wide):
    X, y = traffic
    early = iv.evade(wide, X[:600], y[:600], most_attacks=1)
    found = []
    for rows, labels in (X[:600], y[:600]), (pd.concat([X[:600], early.rows]), [*y[:600], *early.labels]):
        model = RandomForestClassifier(15, max_features=4, random_state=0).fit(wide.transform(rows), labels)
        found.append(iv.evade(wide, X[600:], y[600:], model=model, most_attacks=45))
    assert found[1].detected[2] > max(0.7, found[0].detected[2] + 0.25)
    assert not found[0].is_exact and "your model" in found[0].scope


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array, lambda X: pa.table(X)])
def test_containers_agree(traffic, container):
    frame, y = traffic[0][["size", "a", "noise"]][:300].astype(float), traffic[1][:300] != "normal"
    model = LogisticRegression().fit(frame.to_numpy()[:, :2], y)

    def measured(X):
        def suspicion(rows):
            return model.decision_function(
                rows.toarray() if scipy.sparse.issparse(rows) else np.asarray(rows)
            )

        return iv.evade(picks(X, y, [0, 1]), X, y, rewrites=1, model=suspicion)

    expected, found = measured(frame), measured(X := container(frame))
    assert found.detected == expected.detected and type(found.rows) is type(X)
    assert np.array_equal(found.rows.toarray() if scipy.sparse.issparse(X) else found.rows, expected.rows)


def test_a_rule_that_no_single_cell_moves_gives_way_to_enough_cells(traffic, wide):
    def any_is_high(rows):
        return (rows[["c", "e"]] > 2.6).any(axis=1)

    X, y = traffic
    X = X.assign(**{name: np.where(y == "normal", X[name].clip(upper=2), 4) for name in "ce"})
    study = iv.evade(wide, X, y, model=any_is_high, false_alarms=0)
    assert study.detected[:2] == (1, 1) and study.detected[2] < 0.1


def test_a_model_can_have_its_categories_encoded(traffic):
    X, y = traffic
    X = X.assign(service=np.where(y == "normal", "http", "telnet"))
    picked = picks(X, y, ["service", "noise"])
    model = LogisticRegression().fit(picked.transform(X, encode=True), y != "normal")
    study = iv.evade(picked, X, y, rewrites=1, model=model, encode=True, most_attacks=30)
    assert study.weakest[0] == "service" and study.detected[0] == 1 and study.detected[1] < 0.05


def test_too_many_picks_are_refused():
    X, y = np.random.default_rng(0).normal(size=(40, 129)), np.arange(40) % 2
    with pytest.raises(iv.InputError, match="1 to 128 picks"):
        iv.evade(iv.select(X, y, method="mim", k="all"), X, y)


def test_a_flood_of_equal_rows_is_learned(traffic):
    X, y = traffic
    flood = X[y == "normal"][:1].assign(noise=9.0)
    X, y = pd.concat([X, *[flood] * 200]), np.append(y, ["ping"] * 200)
    study = iv.evade(picks(X, y, ["size", "noise"]), X, y, rewrites=1, most_attacks=90)
    assert study.by_family["ping"].detected[0] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forgeable": ["sise"]}, "Unknown column 'sise'. Did you mean 'size'"),
        ({"forgeable": "known"}, "needs the columns of NSL-KDD"),
        ({"forgeable": "grow:service"}, "Only an amount can grow"),
        ({"rewrites": 0}, "rewrites must be a whole number"),
        ({"false_alarms": 2}, "false_alarms must be a number from 0 to 1"),
        ({"most_attacks": 0}, "most_attacks must be"),
        ({"model": LogisticRegression()}, "must be a fitted"),
        ({"model": LogisticRegression().fit(np.eye(3), [0, 1, 1])}, "fitted on 3 columns"),
        ({"model": LogisticRegression().fit(np.eye(2), ["p", "q"])}, "does not know the harmless class"),
        ({"model": lambda rows: np.ones((len(rows), 2))}, "one number for each row"),
    ],
)
def test_bad_options_are_named(traffic, options, message):
    with pytest.raises(iv.InputError, match=message):
        iv.evade(picks(*traffic, ["size", "service"]), *traffic, **options)


def test_a_label_without_a_harmless_class_is_refused(traffic):
    X, y = traffic
    for label in y.replace("normal", "web"), X.a + 0.01 * X.noise:
        with pytest.raises(iv.InputError, match="no harmless class"):
            iv.evade(picks(X, label, ["size"]), X, label)
        with pytest.raises(iv.InputError, match="no harmless class"):
            iv.select(X, label, rewrites=1)


def test_the_command_reports_and_exports(traffic, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = traffic
    X.assign(label=y.replace("scan", "<b>scan")).to_csv("flows.csv", index=False)
    saving = "select flows.csv --benign normal -k 4 --rewrites 1 --forgeable grow:size --forgeable a"
    assert run(*saving.split(), "--include", "size", "--save", "picks.json")[0] == 0
    status, out, _ = run(*"evade picks.json flows.csv --json --output more.csv --report page.html".split())
    found, rows = json.loads(out), pd.read_csv("more.csv")
    assert (status, found["counts"], found["growing"]) == (0, [0, 1], ["size"])
    assert list(rows) == [*X, "label"] and set(rows.label) == {"flood", "<b>scan"}
    assert "<b>scan" not in (page := (tmp_path / "page.html").read_text()) and "&lt;b&gt;scan" in page
    status, _, err = run(*"evade picks.json flows.csv --output flows.csv".split())
    assert status == 2 and "is an input" in err
