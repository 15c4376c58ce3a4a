import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.heldout.sample import draw_sample
from ironsieve.io import blocks
from ironsieve.selection.residual import interactions, screening, setting
from ironsieve.table import samples
from ironsieve.table.loading import as_data


def select(X, y, **options):
    return iv.select(X, y, method="residual", **options)


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def test_scores_are_the_bits_that_each_pick_adds():
    X = np.random.default_rng(0).integers(0, 2, (4000, 16))
    picked = select(X, np.where(X[:, 3], 2, X[:, 7]), k=4)
    assert picked.indices[:2] == [3, 7]
    assert picked.scores == pytest.approx([1, 0.5, 0, 0], abs=0.04)


def test_a_numeric_target_scores_as_normal_theory_says():
    X = normal(8000, 8)
    picked = select(X[:, :7], 2 * X[:, 4] + X[:, 1] + X[:, 7], k=4)
    assert picked.indices[:2] == [4, 1]
    assert picked.scores == pytest.approx([np.log2(6 / 2) / 2, 0.5, 0, 0], rel=0.15, abs=0.01)


def test_a_numeric_target_is_not_binned():
    X = np.random.default_rng(0).random((4000, 6))
    y = np.where(X[:, 0] > 0.96, 10 + 50 * X[:, 3], X[:, 0] + X[:, 1] / 4)  # x3 matters within the top bin.
    assert select(X, y, k=2).indices == [0, 3]


def test_a_column_that_two_picks_imply_together_is_passed_over():
    X = normal(3000, 8)
    y = X[:, 0] + X[:, 1] + 0.4 * X[:, 5] > 0
    X[:, 2] = X[:, 0] + X[:, 1] + 0.01 * X[:, 2]
    assert select(X, y, k=3, include=[0, 1]).indices == [0, 1, 5]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flags", [False, True])
def test_two_columns_that_tell_only_together_are_found_among_weak_ones(seed, flags):
    X = normal(1500, 60, seed)
    y = (X[:, 17] > 0) ^ (X[:, 42] > 0)
    X[:, :5] += 0.4 * y[:, None]
    picked = select(X > 0 if flags else X, y, k="auto")
    assert sorted(picked.indices[:2]) == [17, 42]
    assert sum(picked.scores) > 0.75


def test_a_table_of_few_combinations_is_learned():
    X = np.random.default_rng(0).integers(0, 2, (600, 3))
    picked = select(X, X[:, 0] ^ X[:, 2], k="auto")
    assert (sorted(picked.indices), sum(picked.scores)) == ([0, 2], pytest.approx(1, abs=0.05))


def test_categories_and_missing_values_tell_and_noise_names_do_not():
    random = np.random.default_rng(0)
    X = pd.DataFrame(normal(3000, 3), columns=["gaps", "a", "b"])
    X["service"] = random.integers(0, 30, 3000).astype(str)
    X["noise"] = random.integers(0, 80, 3000).astype(str)
    missing = random.random(3000) < 0.3
    X.loc[missing, "gaps"] = np.nan
    y = np.where(missing, 2, X.service.astype(int) % 2)
    assert select(X, y, k="auto").names == ["gaps", "service"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shape", [(80, 400), (1000, 30)])
def test_auto_takes_nothing_from_noise(shape, seed):
    X = normal(shape[0], shape[1] + 1, seed)
    picked = select(X[:, 1:], X[:, 0] > 0, k="auto")
    assert not picked.indices and "nothing beats chance" in picked.notes[-1]


def test_auto_stops_within_the_tolerance_of_all_columns():
    X = normal(8000, 10)
    y = X[:, :3] @ [4, 2, 0.7] + 0.5 * normal(8000, 1, 1)[:, 0] > 0
    assert select(X, y, k="auto").indices == [0, 1, 2]
    loose = select(X, y, k="auto", tolerance=0.25)
    assert loose.indices == [0, 1] and "25.00%" in loose.notes[-1]
    with pytest.raises(iv.InputError, match="tolerance"):
        select(X, y, tolerance=2)


@pytest.mark.parametrize("grouped", [False, True])
def test_copies_and_groups_do_not_make_noise_look_telling(grouped):
    X, groups = normal(200, 9).repeat(10, axis=0), np.arange(200).repeat(10)
    y = X[:, 0] > 0
    X = X[:, 1:] + grouped * 1e-6 * normal(2000, 8, 1)
    assert sum(select(X, y, k=4, groups=groups if grouped else None).scores) < 0.06
    if grouped:
        assert sum(select(X, y, k=4).scores) > 0.3


def test_a_weight_is_as_good_as_repeats_and_its_scale_does_not_matter(planted):
    X, y = planted
    repeats = np.random.default_rng(0).integers(1, 4, len(y))
    expected = select(X.repeat(repeats, axis=0), y.repeat(repeats), k=4)
    for weights in (repeats, repeats * 1024):
        picked = select(X, y, k=4, sample_weight=weights)
        assert (picked.indices, picked.scores) == (expected.indices, pytest.approx(expected.scores))


def test_balance_lets_a_rare_class_choose():
    X = normal(6000, 5)
    y = np.where(X[:, 3] > 2.2, 2, X[:, 1] + X[:, 4] > 0)
    X = X[:, :4]
    assert (select(X, y, k=1).indices, select(X, y, k=1, balance=True).indices) == ([1], [3])


@pytest.mark.parametrize("numeric", [False, True])
def test_a_sampled_table_gives_one_result_in_any_order_container_and_thread_count(numeric, monkeypatch):
    monkeypatch.setattr(setting, "MOST_ROWS", 4500)
    X = (normal(9000, 6) * 8).round().clip(0)
    y = X[:, 1] * X[:, 4] + normal(9000, 1, 1)[:, 0]
    y = y if numeric else np.digitize(y, [0, 20])
    order = np.random.default_rng(0).permutation(len(y))
    expected = select(X, y, k=4, jobs=1)
    for other in (
        X[order].astype("f4"),
        pd.DataFrame(X[order]).astype({0: int}),
        scipy.sparse.csr_array(X[order]),
    ):
        picked = select(other, y[order], k=4, jobs=3)
        assert (picked.indices, picked.scores) == (expected.indices, expected.scores)
    assert select(X, y, k=4, seed=1).scores != expected.scores


def test_a_very_wide_sparse_table_stays_sparse():
    X = scipy.sparse.random_array((3000, 200_000), density=5e-5, rng=0, format="csc")
    flags = normal(3000, 2) > 0.3
    picked = select(scipy.sparse.hstack([X, flags.astype(float)]), flags.any(axis=1), k=2)
    assert sorted(picked.indices) == [200_000, 200_001]


def test_hundreds_of_classes():
    X = np.random.default_rng(0).integers(0, 15, (4000, 6))
    assert sorted(select(X, X[:, 1] * 15 + X[:, 4], k=2, task="classification").indices) == [1, 4]


@pytest.mark.parametrize("rows", [2, 3, 7])
def test_a_few_rows_are_enough_to_run(rows):
    picked = select(normal(rows, 3), np.arange(rows) % 2, k=2)
    assert len(picked) and np.isfinite(picked.scores).all()


def test_the_sample_holds_rare_classes_and_repeated_rows_and_weighs_as_the_table_does():
    X = np.vstack([normal(30_000, 2), np.zeros((10_000, 2))])
    y = np.repeat([0, 1, 2, 0], [27_000, 2_995, 5, 10_000])
    sample = draw_sample(as_data(X, y), [0, 1], 2000, seed=0)
    classes = sample.data.label.partition
    assert (sample.data.rows, classes.sizes()[2]) == (2001, 5)
    assert classes.sizes(sample.weights) == pytest.approx(np.bincount(y), rel=0.08)
    assert sample.weights[~sample.data.features.matrix.any(axis=1)].tolist() == [10_000]


@pytest.mark.parametrize("label", ["kind", "amount"])
def test_a_stream_and_a_dask_frame_give_the_result_of_a_table_in_memory(label, tmp_path, monkeypatch):
    monkeypatch.setattr(setting, "MOST_ROWS", 1500)
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", 30_000)
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 2000)
    monkeypatch.setattr(samples, "MOST_GATHERED_CODES", 0)
    frame = pd.DataFrame(normal(4000, 4).round(1), columns=list("abcd"))
    frame["name"] = np.array(list("pqrst"))[np.arange(4000) // 800]
    amount = (frame.a + frame.c * (frame.name == "r") + normal(4000, 1, 1)[:, 0] / 3).round(3)
    frame[label] = (
        amount if label == "amount" else np.array(["low", "mid", "top"])[np.digitize(amount, [0, 3])]
    )
    frame.loc[frame.b > 1, "d"] = np.nan
    frame = pd.concat([frame, frame[:300]], ignore_index=True)
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    expected = select(frame.drop(columns=label), frame[label], k=4, balance=True)
    lazy = dd.from_pandas(frame, npartitions=5)
    with dask.config.set(scheduler="synchronous"):
        for X, y in ((iv.read(path, label, stream=True), None), (lazy.drop(columns=label), lazy[label])):
            picked = select(X, y, k=4, balance=True)
            assert (picked.names, picked.scores) == (expected.names, expected.scores)


def test_pair_scores_match_their_twin():
    random = np.random.default_rng(0)
    codes = random.integers(0, [2, 9, 4, 30], (4000, 4)).astype(np.uint8)
    halves = (codes > codes.mean(axis=0)) - (codes > codes.mean(axis=0)).mean(axis=0)
    residuals = random.normal(size=4000) + 2 * halves[:, 1] * halves[:, 3] + halves[:, 0] * halves[:, 2]
    centred = interactions._centred(interactions.upper_halves(codes))
    for a, b in ((1, 3), (0, 2), (0, 1)):
        terms = halves[:, a] * halves[:, b] * (residuals - residuals.mean())
        found = interactions._best_partners(centred[:, [a, b]], residuals.astype("f4"))[0]
        assert found == pytest.approx(terms.sum() ** 2 / np.square(terms).sum(), rel=0.1, abs=1)


def test_screening_matches_its_twin():
    random = np.random.default_rng(0)
    codes, block_of = (
        random.integers(0, 6, (500, 3)).astype(np.uint8),
        random.integers(0, 3, 500).astype(np.uint8),
    )
    slopes = np.column_stack([random.random(500), random.normal(size=(500, 3))]).astype("f4")

    def worth(rows):
        return np.square(slopes[rows, 1:].sum(axis=0)).sum() / (slopes[rows, 0].sum() + 1)

    def gain(column, rows):
        return max(worth(rows & (column <= cut)) + worth(rows & (column > cut)) for cut in range(5)) - worth(
            rows
        )

    expected = [sum(max(0, gain(column, block_of == block) - 5) for block in range(3)) for column in codes.T]
    found = screening._gains(codes, np.arange(0, 19, 6), np.zeros(3, bool), slopes, 3, block_of, 5.0)
    assert found == pytest.approx(expected, rel=1e-3)


def test_scores_never_add_up_to_more_than_the_entropy_when_a_few_rows_weigh_most():
    X = normal(2000, 5)
    y = np.digitize(X[:, 2], [-1, 0, 1])
    picked = select(X, y, k=3, sample_weight=1 + 1e5 / np.arange(1, 2001) ** 2)
    assert picked.indices[0] == 2
    assert 0.7 * picked.label_entropy < sum(picked.scores) <= picked.label_entropy
