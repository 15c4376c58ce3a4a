import datetime
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.selection.registry import METHODS


def assert_same(a, b):
    assert a.indices == b.indices
    assert a.scores == pytest.approx(b.scores, abs=1e-11)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_planted_columns_in_any_row_order(planted, method):
    X, y = planted
    picked = iv.select(X, y, method=method, k=3)
    if method not in ("mici", "cmi-cluster"):  # These keep one column of each cluster, telling or not.
        assert picked.indices[:2] == [5, 2]
    order = np.random.default_rng(0).permutation(len(y))
    assert_same(iv.select(X[order], y[order], method=method, k=3, jobs=1), picked)


@pytest.mark.parametrize("bins", ["auto", None, "mdl", "uniform"])
def test_container_and_dtype_do_not_matter(planted, bins):
    X, y = planted
    X = np.maximum(0, X * 5).astype(np.int64)
    frame = pd.DataFrame(X).add_prefix("c")
    expected = iv.select(X, y, method="jmi", bins=bins)
    containers = [
        *(X.astype(dtype) for dtype in ("u1", "i2", "f2", "f4", "f8", ">f8", object)),
        X - 100,
        X.tolist(),
        np.repeat(X, 2, axis=1)[:, ::2],
        scipy.sparse.csr_array(X),
        frame,
        frame.astype({"c0": "f4", "c1": "Int64", "c2": "int64[pyarrow]", "c5": object}),
        pl.from_pandas(frame),
        pl.from_pandas(frame).lazy(),
        pa.concat_tables([pa.table(frame[:77]), pa.table(frame[77:])]),
    ]
    for container in containers:
        assert_same(iv.select(container, y, method="jmi", bins=bins), expected)
    for labels in (
        y * 7 - 3,
        y > 0,
        y + 0.5,
        np.array(["no", "yes"])[y],
        pd.Series(y).astype("category"),
        pl.Series(y),
        pd.Series([(label, "a") for label in y]),
        y[:, None],
    ):
        assert_same(iv.select(X, labels, method="jmi", bins=bins), expected)


def test_every_column_type_needs_no_preparation():
    y = np.arange(120) % 3
    start = datetime.datetime(2020, 1, 1)
    values = {
        "text": ["a", "b", None],
        "boolean": [True, False, None],
        "infinite": [np.inf, -np.inf, np.nan],
        "date": [start.date(), datetime.date(1900, 1, 1), None],
        "instant": [start, start + datetime.timedelta(microseconds=1), None],
        "zoned": [
            start.replace(tzinfo=datetime.UTC),
            None,
            datetime.datetime.now(datetime.UTC),
        ],
        "duration": [datetime.timedelta(1), datetime.timedelta(2), None],
        "time": [datetime.time(1), datetime.time(2), None],
        "huge": [2**62, 2**62 + 1, None],
    }
    columns = {name: [three[label] for label in y] for name, three in values.items()}
    arrow = pa.table(columns)
    for X in (
        arrow,
        pl.from_arrow(arrow),
        pd.DataFrame(columns, dtype=object),
        arrow.to_pandas(types_mapper=pd.ArrowDtype),
        arrow.drop(["huge"]).to_pandas().astype({"text": "category", "boolean": "boolean"}),
    ):
        picked = iv.select(X, y, method="mim", keep=range(X.shape[1]), debias=False)
        assert picked.relevance == pytest.approx([np.log2(3)] * X.shape[1])


def test_dates_are_binned_in_order():
    days = np.random.default_rng(0).integers(0, 900, 900)
    dates = np.datetime64("2020-01-01") + days
    for X in (dates[:, None], pd.DataFrame({"d": dates.astype(object)}), pa.table({"d": dates})):
        assert_same(
            iv.select(X, days > 300, method="jmi"), iv.select(days[:, None], days > 300, method="jmi")
        )


def test_thread_count_changes_no_bit():
    random = np.random.default_rng(0)
    X = random.standard_normal((60_000, 70))
    y = X[:, 3] + X[:, 69] > 0
    results = [iv.select(X, y, method="jmi", k=5, jobs=jobs) for jobs in (1, 2, 5)]
    assert results[0] == results[1] == results[2]


def select_in_threads(_):
    X = np.random.default_rng(0).integers(0, 5, (100_000, 6))
    return iv.select(X, X[:, 4] > 1, method="jmi", k=1, jobs=2).indices


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_callers_may_use_threads_and_fork():
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(select_in_threads, range(8))) == [[4]] * 8
    with multiprocessing.get_context("fork").Pool(2) as children:
        assert children.map_async(select_in_threads, range(2)).get(60) == [[4]] * 2


@pytest.mark.parametrize("bins", ["auto", "mdl", None])
def test_whole_weights_are_repeats(planted, bins):
    X, y = planted
    repeats = np.random.default_rng(1).integers(0, 4, len(y))
    assert_same(
        iv.select(X, y, method="jmi", sample_weight=repeats, bins=bins),
        iv.select(X.repeat(repeats, 0), y.repeat(repeats), method="jmi", bins=bins),
    )


def test_the_unit_of_fractional_weights_does_not_matter(planted):
    assert_same(
        iv.select(*planted, method="jmi", sample_weight=np.full(600, 1 / 600)),
        iv.select(*planted, method="jmi"),
    )


def test_counts_past_32_bits_stay_exact():
    X, y = np.array([[0, 0], [0, 1], [1, 1], [1, 0]]), [0, 0, 1, 1]
    weights = [2**32 + 2**31, 2**33 + 1, 2**32, 3]
    picked = iv.select(X, y, method="jmi", k=2, bins=None, sample_weight=weights)
    assert picked.scores == pytest.approx(naive.select(X, y, "jmi", 2, weights)[1], abs=1e-12)


@pytest.mark.parametrize(("balance", "weights"), [(True, [1, 4, 10]), (2, [1, 2, 2]), (np.inf, [1, 4, 40])])
def test_balance_caps_the_class_weights(balance, weights):
    y = np.repeat([0, 1, 2], [200, 50, 5])
    X = np.random.default_rng(0).integers(0, 4, (255, 5))
    for method in ("jmi", "mrmr"):
        expected = iv.select(X, y, method=method, bins=None, sample_weight=np.array(weights)[y])
        assert_same(iv.select(X, y, method=method, bins=None, balance=balance), expected)


def test_numeric_targets_are_binned(planted):
    X, _ = planted
    for y in (X[:, 3] + 0.5 * X[:, 7], (1e4 * (X[:, 3] + 0.5 * X[:, 7])).astype(int)):
        picked = iv.select(X, y, method="jmi", k=2)
        assert (picked.indices, picked.classes) == ([3, 7], 5)
        assert "numeric" in picked.notes[0]
    assert iv.select(X, np.arange(600) % 100, method="jmi").classes == 100
    assert iv.select(X, np.arange(600) % 100, method="jmi", task="regression").classes == 5


def test_constants_copies_and_identifiers_are_set_aside(planted):
    X, y = planted
    X, y = X[y.argsort()], np.sort(y)
    words = np.where(X[:, 2] > 1, "high", "low")
    frame = pd.DataFrame(
        {
            "row": np.arange(600),
            "name": [f"n{i}" for i in range(600)],
            "pairs": [f"p{i // 2}" for i in range(600)],
            "same": 1.0,
            "real": X[:, 5],
            "mirror": -X[:, 5],
            "words": words,
            "recoded": words == "high",
        }
    )
    picked = iv.select(frame, y, method="jmi", k=4)
    assert picked.names == ["real", "words"]
    assert dict(picked.set_aside) == {
        "row": "row number",
        "name": "identifier: its values seldom repeat",
        "pairs": "every category is rare",
        "same": "constant",
        "mirror": "splits the rows exactly as real does",
        "recoded": "splits the rows exactly as words does",
    }
    assert picked.notes == ("Only 2 of the 4 features could be picked: the other 6 columns were set aside.",)
    assert iv.select(frame, y, method="jmi", k=1, keep="row").names == ["row"]
    assert iv.select(frame, y, method="jmi", include="mirror").names == ["mirror", "words"]
    assert len(iv.select(frame, y, method="jmi", k=8, bins=None)) == 8


def test_long_row_numbers_are_set_aside_but_distinct_measurements_are_not():
    rows = np.arange(50_000)
    picked = iv.select(
        np.column_stack([rows, np.random.default_rng(0).integers(0, 10**14, 50_000)]), rows > 20_000, k=1
    )
    assert picked.indices == [1]


def test_categorical_numbers_are_not_merged_with_their_neighbours():
    ports = np.repeat(np.arange(430, 460), 30)[:, None]
    y = ports[:, 0] == 443
    assert iv.select(ports, y, method="jmi", categorical=0, debias=False).relevance == pytest.approx(
        [iv.info.entropy(y)]
    )
    assert iv.select(ports, y, method="jmi").relevance[0] < 0.7 * iv.info.entropy(y)


def test_cumulative_information_is_that_of_the_picks_together():
    X = np.random.default_rng(0).integers(0, 3, (200, 5))
    y = (X[:, 0] + X[:, 1] > 2) ^ (X[:, 4] > 1)
    picked = iv.select(X, y, method="jmi", k=4, cumulative=True, debias=False)
    assert picked.cumulative == pytest.approx(
        [iv.info.mutual_information(X[:, picked.indices[:n]], y) for n in (1, 2, 3, 4)]
    )


def test_integer_names_come_back_unchanged_and_ambiguity_is_refused(planted):
    X, y = planted
    frame = pd.DataFrame(X, columns=[70, 60, 50, 40, 30, 20, 10, 2])
    assert iv.select(frame, y, method="jmi", k=2).names == [20, 50]
    assert (
        iv.select(frame, y, method="jmi", k=1, drop=20).names
        == iv.select(frame, y, method="jmi", k=1, drop=5).names
        == [50]
    )
    with pytest.raises(iv.InputError, match="ambiguous"):
        iv.select(frame, y, method="jmi", drop=2)
    assert iv.select(frame, y, method="jmi", k=2, include=["name:2", "index:2"]).names == [2, 50]


@pytest.mark.parametrize(
    ("k", "count"), [(None, 10), (3, 3), (0.29, 29), (0.001, 1), (1.0, 100), (np.int64(2), 2)]
)
def test_k(k, count):
    X = np.random.default_rng(0).random((200, 100))
    assert len(iv.select(X, X[:, 0] > 0.5, method="mim", k=k)) == count


def test_a_few_missing_labels_are_counted(planted):
    X, y = planted
    picked = iv.select(X, np.where(np.arange(600) < 7, np.nan, y), method="jmi", k=3)
    assert picked.notes == ("Left out 7 of 600 rows: no label.",)
    assert_same(picked, iv.select(X[7:], y[7:], method="jmi", k=3))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.zeros(600)}, "only one class"),
        ({"y": None}, "y is None"),
        ({"y": [0, 1]}, "600 rows but y has 2"),
        ({"y": [0, 1, None] * 200}, "200 of 600 rows have no label"),
        ({"y": [f"n{i}" for i in range(600)]}, "label of its own"),
        ({"y": np.zeros((600, 2))}, "one label for each row"),
        ({"X": np.empty((0, 3)), "y": []}, "no rows"),
        ({"X": np.zeros(600)}, "rows and columns"),
        ({"X": [[1, 2], [3]]}, "unequal lengths"),
        ({"y": pd.Series([[1]] * 600)}, "one value in each row"),
        ({"method": "jim"}, "Unknown method 'jim'. Did you mean"),
        ({"beta": 1}, "no option 'beta'"),
        ({"method": "mifs", "beta": -1}, "beta must be"),
        ({"drop": "x99"}, "Unknown column 'x99'"),
        ({"drop": 8}, "0 to 7"),
        ({"drop": 1, "include": 1}, "both dropped"),
        ({"include": [0, 1], "k": 1}, "2 columns are to be included"),
        *(({"k": k}, "k must be") for k in (0, -1, 9, 1.5, 0.0, True, "3", np.nan)),
        *(({"bins": bins}, "bins must be") for bins in (1, 256, 2.5, "equal")),
        ({"sample_weight": -np.ones(600)}, "not negative"),
        ({"sample_weight": [1]}, "each of 600 rows"),
        ({"balance": 0.5}, "balance must be"),
        ({"jobs": 0}, "jobs must be"),
    ],
)
def test_bad_input_names_its_cause(planted, change, cause):
    with pytest.raises(iv.InputError, match=cause):
        iv.select(**{"X": planted[0], "y": planted[1], **change})
