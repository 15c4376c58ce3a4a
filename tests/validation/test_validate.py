import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import ironsieve as iv
from ironsieve.selection.greedy import Step

QUICK = {"methods": "jmi", "k": 2, "random_sets": 2, "jobs": 1}


def validate(*data, **options):
    return iv.validate(*data, **QUICK | options)


def without_times(study):
    return [trial._replace(scores=trial.scores[:-2]) for trial in study.trials]


def training_sets(X, y, **options):
    """The values of column 0 in the rows that each selection saw, but for the one on all rows."""
    seen = []

    def spy(problem, _):
        seen.append(set(problem.data.features.column(0).tolist()))
        return [Step(0, 0.0, 0.0)]

    return validate(X, y, methods=spy, k=1, keep=0, **options), seen[1:] or seen


@pytest.mark.parametrize("shares", [None, {0: 0.9}])
def test_scores_match_scikit_learn(planted, shares):
    X, y = planted
    X = X[:, [6, 0, 1]]
    study = validate(
        X[:300], y[:300], test=(X[300:], y[300:]), classifier=GaussianNB(), shares=shares, false_alarms=0.1
    )
    trial, truth = study.trial("jmi", 2), y[300:]
    columns = sorted(iv.select(X[:300], y[:300], method="jmi", k=2).indices)
    model = GaussianNB().fit(X[:300, columns], y[:300])
    guess, suspicion = model.predict(X[300:, columns]), model.predict_proba(X[300:, columns])[:, 1]
    weights = {"sample_weight": np.array([0.9, 0.1])[truth] / np.bincount(truth)[truth] if shares else None}
    false, true, _ = metrics.roc_curve(truth, suspicion)
    assert trial.scores[:6] == pytest.approx(
        (
            metrics.accuracy_score(truth, guess, **weights),
            metrics.f1_score(truth, guess, average="macro", **weights),
            metrics.recall_score(truth, guess),
            1 - metrics.recall_score(truth, guess, pos_label=0),
            np.interp(0.1 + 1e-12, false, true),
            metrics.precision_score(truth, guess, **weights),
        )
    )
    for each in trial.classes:
        assert (each.rows, each.right) == (
            sum(truth == each.name),
            sum(guess[truth == each.name] == each.name),
        )
        assert each.recall[1:] == pytest.approx(
            binomtest(each.right, each.rows).proportion_ci(method="wilson")
        )


def test_selection_never_sees_the_test_rows():
    random = np.random.default_rng(0)
    X, y = random.random((120, 1500)), random.integers(0, 2, 120)
    trial = validate(X, y, methods="mim", k=30, classifier="bayes").trial("mim", 30)
    assert trial.scores.accuracy < 0.62
    leaked = X[:, iv.select(X, y, method="mim", k=30).indices]
    assert validate(leaked, y, classifier="bayes").trial("all").scores.accuracy > 0.7


@pytest.mark.parametrize("split", ["stratified", "group", "time"])
def test_copies_of_a_row_never_straddle_a_split(split):
    random = np.random.default_rng(0)
    rows = random.integers(0, 400, 1600)
    X, y = np.column_stack([np.arange(1600), random.random((400, 3))[rows]]), random.integers(0, 2, 400)[rows]
    study = validate(X, y, split=split, by=random.integers(0, 3, 1600) if split == "group" else None)
    assert study.trial("all").scores.accuracy < 0.62
    assert (study.tested_rows == 1600) == (split == "stratified")


def test_groups_stay_whole_and_time_runs_forwards(planted):
    X, y = planted
    when = np.random.default_rng(0).permutation(600)
    X = np.column_stack([when, X])
    _, seen = training_sets(X, y, split="time", by=when)
    assert seen == [set(range(end)) for end in (150, 300, 450)]
    _, seen = training_sets(X, y, split="group", by=when // 100)
    assert [len(rows) for rows in seen] == [400] * 3
    assert all(len({row // 100 for row in rows}) == 4 for rows in seen)
    _, seen = training_sets(X[when < 200], y[when < 200], test=(X[when >= 200], y[when >= 200]))
    assert seen == [set(range(200))]


def test_groups_alone_keep_a_subject_in_one_fold():
    random = np.random.default_rng(0)
    who = np.arange(1200) // 20
    X, y = random.normal(size=(60, 5))[who] + 0.01 * random.normal(size=(1200, 5)), who % 2
    assert validate(X, y).trial("all").scores.accuracy > 0.9
    study = validate(X, y, groups=who)
    assert study.trial("all").scores.accuracy < 0.7 and "keep each group whole" in study.design


@pytest.mark.parametrize("scoring", ["roc_auc", metrics.make_scorer(metrics.recall_score), metrics.f1_score])
def test_a_splitter_and_a_scoring_give_scikit_learns_figure(planted, scoring):
    X, y = planted
    split = ShuffleSplit(1, test_size=0.4, random_state=0)
    study = validate(X[:, :3], y, split=split, scoring=scoring, classifier=GaussianNB())
    scorer = metrics.make_scorer(scoring) if scoring is metrics.f1_score else scoring
    theirs = cross_val_score(GaussianNB(), X[:, :3], y, cv=split, scoring=scorer)[0]
    assert study.trial("all").scores.score == pytest.approx(theirs) and "ShuffleSplit" in study.design


@pytest.mark.parametrize(("split", "keys"), [("time", 4), ("group", 3)])
def test_residual_runs_in_folds_that_hold_few_periods_or_groups(planted, split, keys):
    study = validate(*planted, methods="residual", split=split, by=np.arange(600) * keys // 600)
    assert set(study.trial("residual", 2).features) == {"x5", "x2"}


def test_a_family_left_out_is_missed_unless_it_resembles_another():
    random = np.random.default_rng(0)
    family = np.repeat(["normal", "flood", "burst", "stealth"], [300, 60, 60, 60])
    X = pd.DataFrame(random.standard_normal((480, 3)), columns=["rate", "size", "noise"]).assign(kind=family)
    X["rate"] += 12 * np.isin(family, ["flood", "burst"])
    X["size"] += 12 * (family == "stealth")
    study = validate(X, family != "normal", split="family", families="kind")
    found = {each.name: (round(each.recall.mean), each.unseen) for each in study.trial("all").classes}
    assert found == {"normal": (1, False), "flood": (1, True), "burst": (1, True), "stealth": (0, True)}
    assert "kind" in dict(study.set_aside) and "stealth (0 of 60)" in " ".join(study.verdict)
    kept = {
        each.name: each.information_kept
        for each in validate(X[["rate", "noise"]], family).trial("all").classes
    }
    assert kept["flood"] > 0.3 and kept["stealth"] < 0.15


def test_recommends_the_smallest_within_reach_and_admits_chance(planted):
    X, y = planted
    study = validate(X, y, k=[1, 3, 6], classifier="bayes", reach=0.02)
    assert (study.recommended.k, study.recommended.features) == (3, ("x5", "x2", "x6"))
    assert study.recommended.random_sets_beaten == 2
    assert validate(X, y, k=[1, 3, 6], classifier="bayes", reach=0.2).recommended.k == 1
    alike = X[:, [0, 1, 3, 4]] + 50 * y[:, None]
    assert "no better than random" in " ".join(validate(alike, y, classifier="bayes").verdict)


def test_row_order_changes_nothing_and_sizes_may_come_from_the_data(flows):
    X, y = flows
    order = np.random.default_rng(0).permutation(400)
    options = {"methods": ["cfs", "jmi"], "k": None, "balance": True}
    study = validate(X, y, **options)
    assert without_times(validate(X.iloc[order], y[order], **options)) == without_times(study)
    assert [(trial.method, trial.k) for trial in study.trials[:4]] == [
        ("cfs", None),
        ("jmi", 3),
        ("jmi", 6),
        ("all", None),
    ]
    assert len(study.to_frame()) == len(study.trials) and len(study.to_frame(by_class=True)) == 4 * 3
    noise = validate(X[["jitter", "window"]], y, k="auto", classifier=KNeighborsClassifier())
    assert noise.trial("jmi", "auto").size == 0


def test_results_are_shown_with_and_without_ports(planted):
    X, y = planted
    frame = pd.DataFrame({"Dst Port": np.where(y, 22, 443), "a": X[:, 0], "b": X[:, 6]})
    study = validate(frame, y, k=1)
    assert (study.trial("jmi", 1).features, study.trial("jmi without ports", 1).features) == (
        ("Dst Port",),
        ("b",),
    )
    assert study.trial("all without ports").scores.accuracy < 0.8 < study.trial("all").scores.accuracy


def test_command_with_new_classes_and_categories_and_hostile_text(flows, run, tmp_path):
    frame = (
        flows[0].assign(label=flows[1]).rename(columns={"size": "<script>\x1b[2J"}).astype({"service": str})
    )
    frame[:300].to_csv(train := tmp_path / "train.csv", index=False)
    frame[300:].replace({"probe": "<b>worm", "ssh": "quic"}).to_csv(
        test := tmp_path / "test.csv", index=False
    )
    command = (
        "validate",
        train,
        "--test",
        test,
        "--benign",
        "normal",
        "-k",
        "1,auto",
        "--classifier",
        "tree",
    )
    status, out, _ = run(*command, "--share", "normal=0.99", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert status == 0 and "<b>worm (unseen)" in out and "normal 99%" in out and "\x1b" not in out + page
    assert "<polyline" in page and "<script>" not in page and "&lt;b&gt;worm" in page
    result = json.loads(run(*command, "--json")[1])
    assert {each["name"] for each in result["trials"][0]["classes"]} == {"normal", "dos", "<b>worm"}
    assert result["trials"][0]["detection_rate"] > 0.7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": "dice"}, "Unknown split"),
        ({"split": "group"}, "needs by="),
        ({"split": "group", "by": np.arange(600) % 2}, "too few for 3 folds"),
        ({"split": "time", "by": ["noon"] * 600}, "a number or a date"),
        ({"split": "family"}, "families of attacks; found 1"),
        ({"by": 0}, "belongs to"),
        ({"families": [1]}, "each of 600 rows"),
        ({"test": (np.zeros((5, 2)), [0] * 5)}, "columns of X"),
        ({"test": (np.zeros((5, 8)), ["x"] * 5)}, "no class in common"),
        ({"test": (np.full((5, 8), "a"), [0] * 5)}, "holds names"),
        ({"test": "test.csv"}, "test rows must be"),
        ({"benign": "fine"}, "Unknown benign"),
        ({"shares": {0: 0.9, 1: 0.3}}, "add up to 1.2"),
        ({"shares": {7: 0.9}}, "Unknown tested class"),
        ({"k": [2, 99]}, "k must be"),
        ({"classifier": len}, "classifier must be"),
        ({"false_alarm_budget": 2}, "false_alarm_budget must be"),
    ],
)
def test_bad_input_names_its_cause(planted, options, cause):
    with pytest.raises(iv.InputError, match=cause):
        validate(*planted, **options)


def test_six_features_of_nsl_kdd_detect_as_well_as_all(shared):
    train = iv.read(shared / "data/ids/KDDTrain+_20Percent.txt.gz", benign="normal")
    test = iv.read(shared / "data/ids/KDDTest+.txt.gz", like=train)
    study = validate(train, test=test, k=6, random_sets=0)
    six, every = study.trial("jmi", 6).scores, study.trial("all").scores
    assert six.accuracy + 0.01 >= every.accuracy > 0.75 and six.detection_rate >= every.detection_rate
