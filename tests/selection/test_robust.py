import json

import numpy as np
import pytest

import ironsieve as iv
from ironsieve.table import distrust


@pytest.fixture(scope="module")
def attacked():
    """400 clean rows, then 80 of the lasso attack."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 400)
    X = random.standard_normal((400, 30)) + np.outer(y, np.linspace(1, 0, 30))
    poison = iv.attack(X, y, kind="lasso", rows=80, k=6, method="jmi")
    return np.vstack([X, poison.X]), np.append(y, poison.y)


@pytest.mark.parametrize(
    "defence", [{"robust": True}, {"trusted": np.arange(60)}, {"trusted": np.arange(480) < 60}]
)
def test_a_flood_is_distrusted_and_the_selection_restored(attacked, defence):
    X, y = attacked
    clean, defended = (
        iv.select(X[:400], y[:400], method="jmi", k=6),
        iv.select(X, y, method="jmi", k=6, **defence),
    )
    assert (
        iv.stability.jaccard(clean, iv.select(X, y, method="jmi", k=6))
        <= 0.5
        < 0.7
        <= iv.stability.jaccard(clean, defended)
    )
    assert set(range(400, 480)) <= set(defended.distrusted) <= set(range(60, 480))
    assert len(defended.distrusted) < 95
    assert defended.notes == (f"Distrusted, and left out, {len(defended.distrusted)} of 480 rows.",)


def test_clean_rows_are_left_alone(attacked):
    X, y = (part[:400] for part in attacked)
    assert iv.select(X, y, method="jmi", robust=True).features == iv.select(X, y, method="jmi").features


def test_the_order_of_the_rows_does_not_matter(attacked, monkeypatch):
    monkeypatch.setattr(distrust, "_PANEL_ROWS", 150)
    X, y = attacked
    order = np.random.default_rng(0).permutation(480)
    assert sorted(order[list(iv.select(X[order], y[order], method="jmi", robust=True).distrusted)]) == list(
        iv.select(X, y, method="jmi", robust=True).distrusted
    )


def test_positions_count_the_rows_without_a_label_too(attacked):
    X, y = attacked
    assert iv.select(X, np.where(np.arange(480) < 5, np.nan, y), method="jmi", robust=True).distrusted[
        -80:
    ] == tuple(range(400, 480))


def test_a_class_that_is_uniform_by_nature_stays(attacked):
    X, y = attacked
    picked = iv.select(X, np.where(np.arange(480) < 400, y, 2), method="jmi", robust=True)
    assert picked.classes == 3
    assert all(row < 400 for row in picked.distrusted)


def test_shared_bits_match_the_naive_twin():
    random = np.random.default_rng(0)
    rows, panel = random.integers(0, 4, (2, 30, 7), np.uint8)
    bits = random.random((7, 256), np.float32)
    expected = [[sum(bits[j, a[j]] for j in range(7) if a[j] == b[j]) for b in panel] for a in rows]
    np.testing.assert_allclose(distrust._shared_bits(rows, panel.T.copy(), bits), expected, rtol=1e-5)


def test_an_attacker_who_knows_the_defence_gets_past_it(attacked):
    X, y = (part[:400] for part in attacked)
    poison = iv.attack(X, y, ratio=0.1, k=6, method="jmi", robust=True)
    assert poison.succeeded
    assert len(poison.after.distrusted) < 10
    assert (
        iv.select(np.vstack([X, poison.X]), np.append(y, poison.y), method="jmi", k=6, robust=True).indices
        == poison.after.indices
    )


@pytest.mark.parametrize("trusted", [[], [9999], "yes", [True], (np.zeros((5, 2)), [0, 1, 0, 1, 0])])
def test_bad_trusted_rows_are_refused(attacked, trusted):
    with pytest.raises(iv.InputError, match="trusted"):
        iv.select(*attacked, method="jmi", trusted=trusted)


def test_the_estimator_and_the_command(attacked, run, tmp_path):
    X, y = attacked
    assert iv.Selector(method="jmi", robust=True).fit(X, y).selection_.distrusted[-80:] == tuple(
        range(400, 480)
    )
    assert iv.Selector(method="jmi").fit(X, y, groups=np.arange(480) % 60).selection_.notes == (
        "No source weighs more than 8 rows.",
    )
    for name, rows in (("all", 480), ("clean", 100)):
        np.savetxt(tmp_path / f"{name}.csv", np.column_stack([X, y])[:rows], delimiter=",")
    out = run("select", tmp_path / "all.csv", "--trusted", tmp_path / "clean.csv", "--json")[1]
    assert set(range(400, 480)) <= set(json.loads(out)["distrusted"])


@pytest.mark.parametrize("file", ["kddcup.data_10_percent.gz", "iot23_34-1_conn.log.labeled.gz"])
def test_traffic_that_is_mostly_repeats_keeps_its_rows(shared, file):
    table = iv.read(shared / "data/ids" / file)
    picked = iv.select(table, method="jmi", k=8, robust=True)
    assert len(picked.distrusted) < 0.15 * picked.rows
    assert set(picked.names) == set(iv.select(table, method="jmi", k=8).names)


def test_honest_crowds_of_iot_23_are_kept(shared):
    table = iv.read(shared / "data/ids/iot23_34-1_conn.log.labeled.gz")
    lost = table.y[list(iv.select(table, method="jmi", robust=True).distrusted)]
    assert np.count_nonzero(lost == "Benign") < 0.02 * np.count_nonzero(table.y == "Benign")


def test_a_crowd_is_distrusted_only_if_it_contradicts_the_rows_like_it():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 600)
    marks = (y[:, None] ^ (random.random((600, 4)) < 0.02)).astype(float)
    X = np.c_[marks, random.standard_normal((600, 12))]
    X = np.vstack([X, np.tile([1] * 4 + [9] * 12, (60, 1))])
    honest, hostile = (
        iv.select(X, np.append(y, [label] * 60), method="jmi", robust=True).distrusted for label in (1, 0)
    )
    assert (honest, hostile) == ((), tuple(range(600, 660)))


def test_distrusted_rows_are_not_written(attacked, run, tmp_path):
    np.savetxt(tmp_path / "all.csv", np.column_stack(attacked), delimiter=",")
    out = run(
        "select",
        tmp_path / "all.csv",
        "--robust",
        "--method",
        "jmi",
        "-k",
        1,
        "--output",
        tmp_path / "out.csv",
        "--json",
    )[1]
    result = json.loads(out)
    kept = np.delete(attacked[0][:, result["features"][0]["index"]], result["distrusted"])
    assert len(kept) <= 400
    np.testing.assert_allclose(np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=0), kept)
