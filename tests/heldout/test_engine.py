import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold, LeaveOneOut, TimeSeriesSplit
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import LinearSVC

from ironsieve.counting.partition import Partition
from ironsieve.errors import InputError
from ironsieve.heldout.engine import HeldOut
from ironsieve.heldout.folds import linked_groups
from ironsieve.parallel.threads import Workers
from ironsieve.selection.procedure import prepare


def held_out(X, y, jobs=1, engine=None, **options):
    data = prepare(X, y, options)[0]
    return HeldOut(data, range(X.shape[1]), Workers(jobs), **(engine or {}))


def mixed(rows=1500):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    X["name"] = random.choice(list("pqrstuvw"), rows)
    y = np.where(X.name.isin(list("prw")), 2, X.a > 0.5)
    X.loc[(y == 1) & (X.c > 0), "a"] = np.nan
    return X, y


@pytest.mark.parametrize("classifier", ["boosted", "tree"])
def test_a_detector_learns_numbers_names_and_missing_values(classifier):
    X, y = mixed()
    engine = held_out(X, y, engine={"classifier": classifier})
    assert np.mean(engine.predict([0, 3]).labels != y) < 0.02
    assert np.mean(engine.predict([1]).labels != y) > 0.5
    assert set(engine.predict([]).labels) == {np.bincount(y).argmax()}


@pytest.mark.parametrize("classifier", ["boosted", "tree"])
def test_predictions_depend_on_no_order_and_no_threads(classifier):
    X, y = mixed()
    order, engine = np.random.default_rng(1).permutation(len(y)), {"classifier": classifier}
    shuffled = held_out(X.iloc[order, ::-1], y[order], 3, engine).predict([0, 1, 2])
    assert (shuffled.values == held_out(X, y, 1, engine).predict([1, 2, 3]).values[order]).all()


def test_rows_outside_the_training_rows_teach_nothing():
    X, y = mixed()
    X["shop"] = [f"s{each}" for each in np.random.default_rng(0).integers(300, size=len(y))]
    train, test = np.arange(1000), np.arange(1000, len(y))
    first, second = (
        held_out(X, labels).fit(range(5), train)(test) for labels in (y, np.append(y[train], 0 * y[test]))
    )
    assert np.median(np.abs(first - second)) < 1e-6  # Only ties between columns may fall otherwise.
    assert np.mean(first.argmax(axis=1) != y[test]) < 0.03


@pytest.mark.parametrize("classifier", ["boosted", "tree"])
def test_a_row_can_be_put_together_from_the_cells_of_others(classifier):
    X, y = mixed()
    model = held_out(X, y, engine={"classifier": classifier}).fit([3, 0, 1], np.arange(len(y)))
    plain, named = np.flatnonzero(y == 0)[0], np.flatnonzero(y == 2)[0]
    assert model(np.array([[plain, plain, named], [named, plain, plain]])).argmax(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_rare_names_tell_only_what_other_rows_confirm(classes):
    random = np.random.default_rng(0)
    shop, other = random.integers(400, size=(2, 6000))
    effect = random.normal(size=400)[shop] + 0.3 * random.normal(size=6000)
    y = (effect.argsort().argsort() * classes // 6000) if classes else effect
    X = pd.DataFrame({"shop": shop, "other": other, "x": random.normal(size=6000)})
    engine = held_out(X, y, engine={"categorical": [0, 1]})
    told, untold = (engine.score(each, engine.scorer(None)) for each in engine.predict_each([[0], [1]]))
    assert told > 0.35 and untold < 0.01


def test_a_numeric_target_is_predicted_in_its_own_units_despite_an_outlier():
    X = np.random.default_rng(0).random((2000, 2))
    y = 1000 + 50 * X[:, 1]
    assert np.median(np.abs(held_out(X, np.append(1e12, y[1:])).predict([1]).labels - y)) < 1


@pytest.mark.parametrize(
    "options", [{}, {"groups": True}, {"split": "group", "by": True}, {"split": GroupKFold(3), "by": True}]
)
def test_copies_and_groups_cannot_vouch_for_each_other(options):
    random = np.random.default_rng(0)
    X, y = random.random((150, 4)).repeat(8, axis=0), random.integers(0, 2, 150).repeat(8)
    X += bool(options) * 1e-6 * random.random(X.shape)
    options = {name: np.arange(150).repeat(8) if value is True else value for name, value in options.items()}
    assert np.mean(held_out(X, y, **options).predict(range(4)).labels != y) > 0.35


@pytest.mark.parametrize("split", ["time", TimeSeriesSplit(3)])
def test_folds_in_time_train_on_the_past_and_test_no_copy_of_it(split):
    X, y = mixed(400)
    X.iloc[-5:] = X.iloc[:5]
    folds = held_out(X, y, split=split).folds
    assert [(fold.train.max(), fold.test.min(), fold.repeats) for fold in folds] == [
        (99, 100, 0),
        (199, 200, 0),
        (299, 300, 5),
    ]


def test_each_family_is_left_out_in_turn():
    X, kind = mixed(400)
    folds = held_out(X, kind > 0, split="family", by=kind).folds
    assert [(set(kind[fold.train]), set(kind[fold.test])) for fold in folds] == [
        ({0, 2}, {0, 1}),
        ({0, 1}, {0, 2}),
    ]


def test_equal_rows_link_groups_unless_that_joins_most_rows():
    groups = Partition.of(np.arange(6).repeat(2), 6)
    copies = np.array([0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10])
    linked = linked_groups(groups, Partition.of(copies, 11)).codes
    assert (len(set(linked[:4])), len(set(linked))) == (1, 5)
    assert linked_groups(groups, Partition.of(copies % 2, 2)) is groups
    with pytest.raises(InputError, match="at least two"):
        linked_groups(Partition.whole(12), Partition.of(copies, 11))


def test_rows_that_repeat_only_for_want_of_combinations_are_dealt_one_by_one():
    X = np.random.default_rng(0).integers(0, 2, (400, 2))
    y = X[:, 0] ^ X[:, 1]
    assert (held_out(X, y).predict([0, 1]).labels == y).all()


def test_a_detector_does_not_overfit_a_small_noisy_table():
    X, y = load_diabetes(return_X_y=True)
    assert ((held_out(X, y).predict(range(10)).labels - y) ** 2).mean() < 0.65 * y.var()


def test_thinning_large_classes_keeps_the_rare_ones():
    y = np.append(np.zeros(4000, int), np.arange(1, 10).repeat(40))
    X = y[:, None] + np.random.default_rng(0).random((len(y), 2)) / 2
    predicted = held_out(X, y, engine={"most_rows": 2000}).predict(range(2)).labels
    assert (predicted == y)[y > 0].mean() > 0.8
    assert (predicted == y)[y == 0].mean() > 0.98


def test_scores_equal_those_of_scikit_learn(planted):
    X, is_attack = planted
    y, weights = np.where(is_attack, "attack", "normal"), np.arange(600) % 3 + 1.0
    engine = held_out(X, y, sample_weight=weights)
    found = engine.predict([6])
    suspicion, names = found.values[:, 0], np.array(["attack", "normal"])[found.labels]
    false, true, _ = metrics.roc_curve(is_attack, suspicion, sample_weight=weights, drop_intermediate=False)
    recall = metrics.recall_score(y, names, pos_label="normal", sample_weight=weights)
    for scoring, expected in [
        (None, metrics.r2_score(is_attack, suspicion, sample_weight=weights)),
        ("average_precision", metrics.average_precision_score(is_attack, suspicion, sample_weight=weights)),
        ("detection@5%", np.interp(0.05, false, true)),
        (metrics.make_scorer(metrics.recall_score, pos_label="normal"), recall),
        (metrics.accuracy_score, np.average(y == names, weights=weights)),
        (lambda y, guess: np.mean(y == guess), np.average(y == names, weights=weights)),
        (lambda model, X, y: np.mean(model.predict(X) == y), np.average(y == names, weights=weights)),
    ]:
        assert engine.score(found, engine.scorer(scoring)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("scoring", "cause"),
    [
        ("acuracy", "'accuracy'"),
        ("detection", "harmless class"),
        ("f1", "does not suit"),
        (3, "a name or"),
        (metrics.zero_one_loss, "is a loss"),
        (lambda y, guess: np.nan, "is nan"),
    ],
)
def test_a_score_that_does_not_fit_is_refused(scoring, cause):
    engine = held_out(*mixed(200))
    with pytest.raises(InputError, match=cause):
        engine.score(engine.predict([0]), engine.scorer(scoring))


def test_a_splitter_of_too_many_folds_is_refused():
    with pytest.raises(InputError, match="at most 419 folds"):
        held_out(*mixed(20_000), split=LeaveOneOut())


def test_a_huge_numeric_label_does_not_overflow():
    X = np.random.default_rng(0).random((300, 2))
    engine = held_out(X, 1e200 * X[:, 1])
    assert engine.score(engine.predict([1]), engine.scorer(None)) > 0.9


@pytest.mark.parametrize("classifier", [RidgeClassifier(), LinearSVC(), OutputCodeClassifier(LinearSVC())])
@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]])
def test_a_classifier_without_probabilities_gives_its_own_classes(classifier, cuts):
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = np.digitize(X[:, 0], cuts)
    engine = held_out(X, y, engine={"classifier": classifier})
    train, test, _ = engine.folds[0]
    values = engine.fit([0], train)(test)
    own = clone(classifier).set_params(random_state=0).fit(X[train, :1], y[train])
    assert values.argmax(axis=1).tolist() == own.predict(X[test, :1]).tolist()
    assert values.sum(axis=1) == pytest.approx(1, abs=1e-6)
