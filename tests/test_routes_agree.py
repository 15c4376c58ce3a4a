"""A job gives one answer by the function, the estimator and the command, and a saved selection keeps its options."""

import json

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.cli import main

QUICK = {"classifier": "tree", "random_sets": 0, "methods": "jmi"}
AUDIT = {"methods": "mim", "attacks": "flip", "ratios": 0.1, "repeats": 2, "bootstraps": 3, "k": 2}


def flows(seed=0, rows=600):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "id": np.arange(rows),
            "size": random.normal(size=rows).round(2),
            "hops": random.integers(0, 9, rows),
            "dst_port": random.choice([22, 80, 443], rows),
            "noise": random.normal(size=rows).round(2),
        }
    )
    y = np.where(X["size"] > 0.7, "dos", np.where(X.hops > 6, "probe", "normal"))
    return X, pd.Series(y, name="label")


def with_kind(X, y):
    return X.assign(kind=np.where(np.arange(len(y)) % 4, y, "unsure"))


@pytest.fixture
def file(tmp_path):
    X, y = flows()
    X.assign(label=y).to_csv(tmp_path / "flows.csv", index=False)
    return tmp_path / "flows.csv"


@pytest.mark.parametrize("option", ["keep", "include", "like"])
def test_the_estimator_keeps_the_picks_when_a_column_of_a_file_comes_back(file, option):
    given = {option: iv.select(*flows(), method="jmi", keep="id") if option == "like" else "id"}
    wanted = ["id", "size", "hops"][option != "include" :]
    selector = iv.Selector(k=len(wanted), **given).fit(iv.read(file))
    assert list(selector.get_feature_names_out()) == wanted
    assert selector.transform(iv.read(file)).column_names == wanted
    assert selector.feature_names_in_[selector.scores_.argmax()] == "size"


def test_the_estimators_warning_spells_out_control_codes():
    X, y = flows()
    with pytest.warns(UserWarning, match=r"odd\\x1b\[2J"):
        iv.Selector(method="jmi", k=2).fit(X[["size"]].assign(**{"odd\x1b[2J": 1}), y)


@pytest.mark.parametrize("from_file", [False, True])
def test_a_dropped_column_stays_dropped_and_is_not_needed_again(file, from_file, capsys):
    X, y = flows()
    iv.select(*([iv.read(file)] if from_file else [X, y]), method="jmi", k=1, drop="size").save(
        file.with_suffix(".json")
    )
    saved = iv.load(file.with_suffix(".json"))
    assert iv.select(X, y, method="jmi", like=saved, k=1).names == ["hops"]
    main(["select", str(file), "--like", str(file.with_suffix(".json")), "-k", "1", "--json"])
    assert [pick["name"] for pick in json.loads(capsys.readouterr().out)["features"]] == ["hops"]
    assert iv.check(saved, X.drop(columns="size"), y).columns == 3
    assert list(saved.transform(X)) == ["hops"]
    assert "size" in iv.update(saved, X, y, drop=[]).names
    with pytest.raises(iv.InputError, match="'hops' is a saved pick"):
        iv.update(saved, X, y, drop="hops")
    as_array = X.iloc[:, int(from_file) :].to_numpy()  # The X of a file lacks the id.
    assert iv.check(saved, as_array, y).columns == 3
    assert iv.select(as_array, y, method="jmi", k=1, like=saved).indices == saved.indices


def test_the_command_refuses_another_task_beside_like(file, capsys):
    iv.select(iv.read(file), method="jmi").save(file.with_suffix(".json"))
    with pytest.raises(SystemExit):
        main(["select", str(file), "--like", str(file.with_suffix(".json")), "--task", "regression"])
    assert "the task stays classification" in capsys.readouterr().err


def test_one_new_option_of_the_method_leaves_its_other_saved_ones():
    saved = iv.select(*flows(), method="wrapper", k=2, folds=4, classifier="tree")
    assert iv.update(saved, *flows(1), folds=2).basis.settings.options["options"] == {
        "folds": 2,
        "classifier": "tree",
    }


def test_a_recommendation_of_all_features_saves_the_options():
    study = iv.validate(*flows(), k=1, bins=4, seed=2, balance=True, drop="dst_port", **QUICK)
    assert study.recommended.method == "all"
    options = {"k": "all", "bins": 4, "seed": 2, "balance": True, "drop": ["dst_port"]}
    assert study.selection.basis.settings.options == options


def test_a_recommendation_without_a_kept_port_can_be_updated():
    X, y = flows()
    study = iv.validate(X.drop(columns="noise"), y, k=3, keep="dst_port", **QUICK)
    assert study.recommended.method.endswith("without ports")
    assert set(iv.update(study.selection, X, y).names) == {"size", "hops"}


def test_a_kept_column_of_families_is_not_also_saved_as_dropped():
    X, y = flows()
    X = with_kind(X, y)
    validated = iv.validate(X, y, k=3, keep="kind", families="kind", **QUICK).selection
    for selection in (validated, iv.update(validated, X, y, families="kind")):
        assert "kind" in iv.update(selection, X, y).names


def test_attacks_that_were_merged_for_a_selection_are_merged_in_its_update():
    X, y = flows()
    by_family = iv.validate(X, y, k=2, split="family", **QUICK).selection
    audited = iv.audit(X, y, benign="normal", **AUDIT).selections[0]
    assert [iv.update(each, X, y).classes for each in (by_family, audited)] == [2, 2]


def test_an_audit_with_test_rows_never_picks_the_column_of_families():
    (X, y), (later, labels) = flows(), flows(1)
    test = with_kind(later, labels), labels
    study = iv.audit(with_kind(X, y), y, families="kind", test=test, certify=False, **AUDIT)
    assert study.selections[0].names == ["size", "hops"]


def test_distrusted_rows_keep_their_positions_beside_test_rows():
    X, y = flows()
    y[:20] = None
    X.loc[500:540, ["size", "hops", "noise"]], y[500:541] = [3.0, 8, 3.0], "normal"
    alone, tested = (
        set(iv.validate(X, y, k=2, robust=True, test=test, **QUICK).selection.distrusted)
        for test in (None, flows(1))
    )
    assert set(range(500, 541)) <= alone & tested


def test_a_list_among_the_sizes_is_refused():
    with pytest.raises(iv.InputError, match="k must be"):
        iv.validate(*flows(), k=[[1]], **QUICK)


def test_test_rows_that_were_read_on_their_own_have_their_attacks_merged(file):
    X, y = flows(1)
    X.assign(label=y).to_csv(later := file.with_name("later.csv"), index=False)
    train = iv.read(file, benign="normal")
    alone, alike = (
        iv.validate(train, test=iv.read(later, like=like), k=2, **QUICK).trial("jmi", 2).scores
        for like in (None, train)
    )
    assert alone.macro_f1 == alike.macro_f1 > 0.99
