import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

import ironsieve as iv

QUICK = {"methods": "jmi", "k": 2, "random_sets": 2, "jobs": 1}


@pytest.fixture
def numeric(planted):
    X = planted[0]
    return X, 3 * X[:, 0] - 2 * X[:, 3] + np.random.default_rng(1).normal(size=600)


def test_regression_scores_match_scikit_learn(numeric):
    X, y = numeric
    study = iv.validate(X[:400], y[:400], test=(X[400:], y[400:]), classifier=LinearRegression(), **QUICK)
    guess = LinearRegression().fit(X[:400, [0, 3]], y[:400]).predict(X[400:, [0, 3]])
    scores = study.trial("jmi", 2).scores
    assert (scores.r2, scores.root_mean_squared_error, scores.mean_absolute_error) == pytest.approx(
        [
            metric(y[400:], guess)
            for metric in (metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error)
        ],
        rel=1e-4,
    )
    assert scores.macro_f1 is None


@pytest.mark.parametrize(
    ("model", "split"), [("tree", "stratified"), ("linear", "time"), ("bayes", "stratified")]
)
def test_a_regression_is_recommended_by_r2(numeric, model, split):
    study = iv.validate(*numeric, classifier=model, split=split, **QUICK)
    assert set(study.recommended.features) == {"x0", "x3"}
    assert "R²" in str(study) and "R²" in study.to_html()
    assert "F1" not in str(study) + study.to_html()


@pytest.mark.parametrize(
    "options", [{"benign": 0}, {"shares": {0: 1}}, {"classifier": GaussianNB()}, {"split": "family"}]
)
def test_what_belongs_to_classes_is_refused_for_a_numeric_label(numeric, options):
    with pytest.raises(iv.InputError, match="label is numeric"):
        iv.validate(*numeric, **QUICK, **options)


def test_a_class_that_was_never_tested_is_named(planted):
    X, y = planted
    kinds = np.where(y, np.where(np.arange(600) < 100, "early", "late"), "normal")
    study = iv.validate(X, kinds, split="time", classifier="bayes", **QUICK)
    assert study.untested == ("early",)
    assert any("Never tested" in sentence and "early" in sentence for sentence in study.verdict)
    assert iv.validate(X, kinds, classifier="bayes", **QUICK).untested == ()


@pytest.fixture(scope="module")
def two_kinds_of_column():
    """Column 0 errs less, but raises 10% false alarms. Column 1 raises none, and misses half the attacks."""
    random = np.random.default_rng(0)
    y = np.arange(4000) % 2
    loud, sure = (y == 1) | (random.random(4000) < 0.1), (y == 1) & (random.random(4000) < 0.5)
    return np.c_[loud, sure] + 0.01 * random.random((4000, 2)), y


@pytest.mark.parametrize(
    "named", [{"false_alarms": 0.01}, {"false_alarm_budget": 0.01}, {"scoring": "detection@1%"}]
)
def test_the_recommendation_holds_at_the_named_false_alarm_rate(two_kinds_of_column, named):
    def only(column):
        def steps(*_):
            return [iv.Step(column, 0.0, 0.0)]

        steps.__name__ = f"only {column}"
        return steps

    options = {"methods": [only(0), only(1)], "k": 1, "random_sets": 0, "reach": 0.15}
    assert iv.validate(*two_kinds_of_column, **options).recommended.features == ("x0",)
    study = iv.validate(*two_kinds_of_column, **options, **named)
    assert study.recommended.features == ("x1",) and "detection at 1% false alarms" in study.verdict[0]
    assert study.recommended.scores.score == study.recommended.scores.detection_at_fixed_rate


def test_a_rise_in_false_alarms_is_named(planted):
    study = iv.validate(*planted, benign=0, classifier="bayes", reach=0.5, **QUICK | {"k": 1})
    assert "It raises false alarms" in " ".join(study.verdict) and study.benign == 0


def test_the_command_takes_a_rate(run, flows_file):
    out = run("validate", flows_file, "--method", "jmi", "--classifier", "bayes", "--false-alarms", 0.05)[1]
    assert "(detection at 5% false alarms)" in out and "detected at 5%" in out


def test_other_data_is_not_told_about_attacks(planted):
    frame = pd.DataFrame(planted[0]).rename(columns={0: "port"})
    for y in (planted[1], np.array(["benign", "malignant"])[planted[1]], planted[1] + 3):
        study = iv.validate(frame, y, **QUICK)
        said = " ".join([str(study), study.to_html(), *study.notes]).lower()
        assert not re.findall(".{0,30}(?:attack|harmless|alarm|benign is|detect)", said)


def test_rare_positives_keep_their_drivers():
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 20))
    y = 0.5 * X[:, :6].sum(axis=1) - 4.5 > random.logistic(size=6000)
    assert len(iv.validate(X, y, methods="jmi", k=[1, 6], random_sets=0).recommended.features) >= 6


def test_the_default_answer_is_a_trial_and_picks_are_counted(planted):
    study = iv.validate(*planted, random_sets=0)
    assert list(study.trial("residual", "auto").features) == iv.select(*planted).names
    picked = dict(study.trial("jmi", 6).picked)
    assert [picked[name] for name in ("x5", "x2", "x6")] == [3, 3, 3] and sum(picked.values()) == 18
    assert "In 3: x5, x2" in str(study) and "In 3: x5, x2" in study.to_html()
