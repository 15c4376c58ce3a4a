import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

import ironsieve as iv
from ironsieve.validation.advice import advice, recommend
from ironsieve.validation.result import Scores, Trial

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


@pytest.mark.parametrize(
    ("budget", "size", "said"),
    [
        (None, 3, "raises false alarms from 1.00%"),
        (0.015, 6, "keep to the budget"),
        (0.001, 20, "No set keeps"),
    ],
)
def test_the_recommendation_heeds_a_false_alarm_budget(budget, size, said):
    trials = [
        Trial(method, k, k, Scores(macro_f1=f1, false_alarm_rate=rate))
        for method, k, f1, rate in [
            ("jmi", 3, 0.945, 0.03),
            ("jmi", 6, 0.948, 0.012),
            ("all", 20, 0.95, 0.01),
        ]
    ]
    chosen = recommend(trials, 0.01, budget)
    assert chosen.size == size
    assert said in " ".join(advice(trials, chosen, 0.01, budget, [], []))


def test_the_command_takes_a_budget(run, flows_file):
    out = run(
        "validate", flows_file, "--method", "jmi", "--classifier", "bayes", "--false-alarm-budget", 0.5
    )[1]
    assert "keep to the budget of 50%" in out
