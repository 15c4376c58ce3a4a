import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import ironsieve as iv


@pytest.mark.parametrize("folds", [3, GroupKFold(3)])
def test_groups_stay_together(folds):
    random = np.random.default_rng(0)
    subject = np.arange(600) // 10
    y = random.integers(0, 2, 60)[subject]
    fingerprint = random.random(60)[subject]
    X = np.c_[fingerprint + 1e-6 * random.random(600), 2 * y + random.normal(size=600)]
    assert iv.select(X, y, method="wrapper", classifier="tree", k=1, keep=0).indices == [0]
    assert iv.select(
        X, y, method="wrapper", classifier="tree", k=1, keep=0, groups=subject, folds=folds
    ).indices == [1]


def test_a_splitter_gets_the_rows_in_their_order(planted):
    theirs = SequentialFeatureSelector(GaussianNB(), tol=1e-9, cv=TimeSeriesSplit(4)).fit(*planted)
    options = {"method": "wrapper", "classifier": GaussianNB(), "scoring": "accuracy"}
    for name in ("folds", "split"):
        picked = iv.select(*planted, **options, **{name: TimeSeriesSplit(4)})
        assert sorted(picked.indices) == theirs.get_support(indices=True).tolist()
    with pytest.raises(iv.InputError, match="GroupKFold cannot split"):
        iv.select(*planted, method="wrapper", folds=GroupKFold(3))


@pytest.mark.parametrize("model", ["boosted", "tree", "linear", LinearRegression()])
def test_a_numeric_label_gets_a_regressor(planted, model):
    X = planted[0]
    picked = iv.select(X, 3 * X[:, 0] - 2 * X[:, 3], method="wrapper", classifier=model, k=2)
    assert picked.indices == [0, 3]
    assert picked.scores[-1] > 0.9


def test_a_scoring_for_classes_is_refused_for_a_numeric_label(planted):
    with pytest.raises(iv.InputError, match=r"accuracy.* does not suit"):
        iv.select(planted[0], planted[0][:, 0], method="wrapper", scoring="accuracy")


def test_the_default_stops_soon_after_the_drivers_and_a_sample_finds_the_same(planted):
    picks = iv.select(*planted, method="wrapper").indices
    assert picks[:3] == [5, 2, 6] and len(picks) <= 5
    assert iv.select(*planted, method="wrapper", sample=300, k=2).indices == [5, 2]


@pytest.mark.parametrize("sample", [300, 5000])
def test_a_table_of_few_distinct_rows_is_learned_in_every_fold(sample):
    X = np.random.default_rng(0).integers(0, 2, (2000, 4))
    picked = iv.select(X, X[:, 1] & X[:, 3], method="wrapper", sample=sample)
    assert sorted(picked.indices) == [1, 3] and picked.scores[-1] > 0.99


def test_rows_that_agree_only_in_the_candidates_are_dealt_to_all_folds():
    random = np.random.default_rng(0)
    X = random.random((900, 300)) * (random.random((900, 300)) < 0.03)
    picked = iv.select(X, X[:, :4].any(axis=1) | (random.random(900) < 0.05), method="wrapper", candidates=8)
    assert sorted(picked.indices) == [0, 1, 2, 3] and picked.scores[-1] > 0.5


def test_the_lazy_search_scores_fewer_subsets_for_the_same_picks():
    X = np.random.default_rng(0).random((50, 40))
    found, counts = {}, {}
    for search in ("forward", "lazy"):
        scored = counts[search] = []

        def measure(_, subset, scored=scored):
            scored.append(subset)
            return sum(subset) - 30.5 * len(subset)

        found[search] = iv.select(X, X[:, 0] > 0.5, method="search", search=search, measure=measure).indices
    assert found["lazy"] == found["forward"] and len(counts["lazy"]) < len(counts["forward"])


def test_a_model_that_takes_no_weights_still_heeds_a_sample_and_balance(planted):
    options = {"method": "wrapper", "classifier": KNeighborsClassifier(25), "k": 1}
    assert iv.select(*planted, sample=300, **options).indices == [5]
    X, is_rare = planted[0][:, :1], planted[0][:, 0] + 2 * planted[0][:, 1] > 3
    plain, balanced = (
        iv.select(X, is_rare, scoring="recall", balance=each, **options) for each in (False, True)
    )
    assert plain.scores[0] < 0.1 and balanced.scores[0] > 0.4
