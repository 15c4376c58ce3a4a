"""What an attack reports is what `select` gives once the exported poison is appended."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ironsieve as iv
from ironsieve.table.rows import edited

ROWS = 250
RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(2, size=ROWS)
X = pd.DataFrame({name: Y + RANDOM.integers(3, size=ROWS) for name in "abcd"})
HOSTS = np.arange(ROWS) % 125


@pytest.mark.parametrize("container", [pd.DataFrame, np.asarray, pa.table])
def test_new_identifiers_may_pass_the_end_of_their_type(container):
    narrow = pd.concat([pd.DataFrame({"id": np.arange(ROWS)}), X], axis=1).astype("uint8")
    poison = iv.attack(container(narrow), Y, kind="flip", rows=20, k=2, method="jmi")
    assert np.asarray(poison.X)[:, 0].tolist() == list(range(ROWS, ROWS + 20))
    if container is pa.table:
        assert edited(pa.table(narrow), np.array([0]), poison.X)["id"].to_pylist() == list(
            range(1, ROWS + 20)
        )


@pytest.mark.parametrize(
    ("hosts", "options"),
    [
        (HOSTS.astype("int8"), {}),
        (pd.to_timedelta(HOSTS, "s"), {}),
        (HOSTS % 2 == 0, {"cap": 20}),
        (HOSTS, {"include": "host"}),
    ],
)
def test_poison_replays_whatever_names_the_sources(hosts, options):
    clean, options = X.assign(host=hosts), {"groups": "host", "k": 2, "method": "jmi", **options}
    poison = iv.attack(clean, Y, rows=3, **options)
    after = iv.select(pd.concat([clean, poison.X]), np.append(Y, poison.y), **options)
    assert after.names == poison.after.names and after.scores == pytest.approx(poison.after.scores)


@pytest.mark.parametrize("container", [pd.DataFrame, pa.table, pl.DataFrame, pl.LazyFrame])
def test_the_label_may_be_named(container):
    frame = container(X.assign(label=Y).to_dict("list"))
    witness = iv.certify(frame, "label", method="mim", k=1).witnesses.popitem()[1]
    after = iv.select(np.vstack([X, np.asarray(witness.X)]), np.append(Y, witness.y), method="mim", k=1)
    assert after.scores == pytest.approx(witness.after.scores)


@pytest.mark.parametrize("kinds", [5, ROWS])
def test_categories_of_polars_stay_categories(kinds):
    names = pl.Series([f"user {row % kinds}" for row in range(ROWS)], dtype=pl.Categorical)
    frame = pl.DataFrame(X.to_dict("list")).with_columns(user=names)
    poison = iv.attack(frame, Y, rows=20, k=2, method="jmi")
    after = iv.select(pl.concat([frame, poison.X]), np.append(Y, poison.y), k=2, method="jmi")
    assert after.scores == pytest.approx(poison.after.scores)


def test_a_plain_attack_is_on_a_plain_selection():
    poison = iv.attack(X, Y, rows=100)
    assert poison.before.names == iv.select(X, Y).names and "against residual" in str(poison)
    assert poison.after.names == iv.select(pd.concat([X, poison.X]), np.append(Y, poison.y)).names


def test_among_fractional_weights_an_added_row_weighs_their_mean():
    weights = np.linspace(0.001, 0.01, ROWS)
    poison = iv.attack(X, Y, k=2, method="jmi", rows=50, sample_weight=weights, groups=HOSTS)
    after = iv.select(
        pd.concat([X, poison.X]),
        np.append(Y, poison.y),
        method="jmi",
        k=2,
        sample_weight=np.append(weights, np.full(50, weights.mean())),
        groups=np.append(HOSTS.astype(str), poison.groups),
    )
    assert after.scores == pytest.approx(poison.after.scores)


@pytest.mark.parametrize("is_file", [False, True])
def test_poison_from_the_attackers_own_data_is_appended_to_a_file_by_name(is_file, tmp_path):
    X.assign(label=Y).to_csv(tmp_path / "flows.csv", index=False)
    X.assign(label=Y, extra=1).iloc[::2, ::-1].to_csv(tmp_path / "own.csv", index=False)
    table = iv.read(tmp_path / "flows.csv")
    own = iv.read(tmp_path / "own.csv", like=table) if is_file else (X[::2], Y[::2])
    poison = iv.attack(table, k=2, method="jmi", rows=100, knowledge=own)
    after = iv.select(np.vstack([X, np.asarray(poison.X)]), np.append(Y, poison.y), method="jmi", k=2)
    assert after.scores == pytest.approx(poison.after.scores)


def test_the_attackers_own_sparse_file_may_have_more_columns(tmp_path):
    lines = [f"{y} {1 + y + row % 3}:1 {5 + row % 40}:1" for row, y in enumerate(Y)]
    (tmp_path / "flows.svm").write_text("\n".join(lines))
    (tmp_path / "own.svm").write_text("\n".join(f"{line} 99:1" for line in lines[::2]))
    table = iv.read(tmp_path / "flows.svm")
    poison = iv.attack(
        table, k=2, method="jmi", rows=100, knowledge=iv.read(tmp_path / "own.svm", like=table)
    )
    after = iv.select(
        np.vstack([table.X.toarray(), poison.X.toarray()]), np.append(Y, poison.y), method="jmi", k=2
    )
    assert after.scores == pytest.approx(poison.after.scores)


@pytest.mark.parametrize(
    ("options", "extended"),
    [
        ({"trusted": np.arange(ROWS) < 100}, {"trusted": np.arange(100)}),
        ({"split": "time", "by": np.arange(ROWS) // 5}, {"by": np.minimum(np.arange(ROWS + 100) // 5, 49)}),
    ],
)
def test_options_with_a_value_for_each_row_reach_over_the_poison(options, extended):
    counted = X.assign(step=np.arange(ROWS) // 2)  # So much poison changes what is decided about this column.
    poison = iv.attack(counted, Y, kind="noise", rows=100, k=2, **options)
    after = iv.select(pd.concat([counted, poison.X]), np.append(Y, poison.y), k=2, **options | extended)
    assert after.names == poison.after.names and after.scores == pytest.approx(poison.after.scores)
