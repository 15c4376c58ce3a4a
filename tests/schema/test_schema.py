"""The schema's rules, that they are the same for every container, and that their margins hold."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import ironsieve as iv
from ironsieve.io import blocks
from ironsieve.schema import screen
from ironsieve.schema.rulings import Ruling, above, every, some
from ironsieve.table.loading import as_table

ROWS = 600
STEP = np.arange(ROWS)
Y = (STEP >= ROWS // 2).astype(int)
TRAFFIC = {"proto": np.where(STEP % 3, "tcp", "udp"), "packets": STEP % 7}


def columns(random):
    """Each with what it is set aside as, elsewhere and among traffic."""
    strong, ports = random.standard_normal(ROWS) + 2 * Y, random.integers(1024, 65000, ROWS)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, ROWS), "D")
    hosts = np.where(Y, "192.0.2.9", "2001:db8::1")
    return {
        "ticket": (np.sort(random.choice(3 * ROWS, ROWS, replace=False)), "row number"),
        "rec": (STEP % 250, "row number"),
        "serial": (100_000 + random.permutation(ROWS), "identifier"),
        "Unnamed: 0": (random.integers(0, 10**7, ROWS), "saved index"),
        "patient_id": (STEP // 20, "subject id"),
        "molecule_name": ([f"M{each}" for each in STEP // 10], "subject id"),
        "token": ([f"t{each}" for each in random.permutation(ROWS)], "identifier"),
        "peer": (np.where(STEP % 5 < 3, np.where(STEP % 2, "0", ""), hosts), "address"),
        "IPV4_SRC_ADDR": (167772161 + Y, "address"),
        "Src Pt": (ports, "source port"),
        "tcp.srcport": (np.where(STEP % 3, ports, 0), "source port"),
        "attack_type": (np.where(Y, np.where(STEP % 2, "dos", "scan"), "none"), "second label"),
        "logged": (pd.Timestamp("2020-01-01") + pd.to_timedelta(STEP // 3, "h"), "timestamp"),
        "date": (days, "timestamp"),
        "signup_date": (days, None, "timestamp"),
        "sport": (random.integers(2, 7, ROWS), None, "source port"),
        "sp": (ports, None, "source port"),
        "dip": (random.integers(0, 90, ROWS), None, "address"),
        "TS": (random.normal(12, 2, ROWS).round(2), None, "timestamp"),
        "place": (strong.argsort().argsort() + 1, None),
        "sales_rank": (STEP + 1, None),
        "income": (np.sort(random.integers(0, 40 * ROWS, ROWS)), None),
        "year": (1990 + STEP % 30, None),
        "local_ip": (Y, None),
        "store_id": (random.integers(0, 30, ROWS), None),
        "vlan_id": (2 * Y + STEP % 2, None),
        "epoch": (random.integers(1, 100, ROWS), None, "timestamp"),
        "acid": (STEP // 20, None),
        "tcp.seq": (random.integers(0, 2**32, ROWS), "sequence number"),
        "tcp.ack_raw": (np.where(STEP % 3, random.integers(0, 2**32, ROWS), 0), "sequence number"),
        "seq_num": (random.integers(0, 2**32, ROWS), None, "sequence number"),
        "udp.checksum": ([f"0x{each:04x}" for each in ports], "checksum"),
        "pcap_cnt": (ports.cumsum(), "row number"),
        "packet_counter": (ports.cumsum(), "row number"),
        "packet_count": (ports, None),
        "tcp.ack": (STEP % 2, None),
        "gappy": (np.where(STEP % 4, np.nan, strong), None),
    }


def frame_with(name, random, in_traffic=False):
    values = columns(random)[name][0]
    return pd.DataFrame(
        {name: values, "noise": random.standard_normal(ROWS).round(3), **(TRAFFIC if in_traffic else {})}
    )


NAMES = list(columns(np.random.default_rng(0)))


@pytest.mark.parametrize("in_traffic", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_leaks_go_and_honest_columns_stay(name, in_traffic, tmp_path):
    reasons = columns(np.random.default_rng(0))[name][1:]
    expected = reasons[-1 if in_traffic else 0]
    X = frame_with(name, np.random.default_rng(0), in_traffic)
    X.assign(label=Y).to_csv(tmp_path / "t.csv", index=False)
    for table in (as_table(X, Y, {}), iv.read(tmp_path / "t.csv")):
        assert {each: why.kind for each, why in table.set_aside} == ({name: expected} if expected else {})


def judgement(schema):
    return {
        schema.names[position]: column[:2] + column[3:] for position, column in schema.columns.items()
    }, schema.label.regression


def test_every_container_gets_one_schema(tmp_path, monkeypatch):
    X = pd.DataFrame({name: values for name, (values, *_) in columns(np.random.default_rng(1)).items()})
    X.assign(label=Y).to_parquet(tmp_path / "t.parquet", row_group_size=170)
    X.assign(label=Y).to_csv(tmp_path / "t.csv", index=False)
    y = pd.Series(Y, name="label")
    expected = as_table(X, y, {}).schema
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 30_000)
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", 30_000)
    with dask.config.set(scheduler="synchronous"):
        on_dask = as_table(dd.from_pandas(X, 3), dd.from_pandas(y, 3), {})
    for table in (on_dask, iv.read(tmp_path / "t.parquet"), iv.read(tmp_path / "t.csv", stream=True)):
        assert judgement(table.schema) == judgement(expected)
        assert table.schema.decisions == expected.decisions


def hostile_values(column, count, random):
    text = column.astype(str).to_numpy()
    yield from (
        [value] * count for value in ("", "oops", "0", "0.5", "9" * 77, "192.0.2.77", "01/02/2020", text[0])
    )
    yield [f"w{each}" for each in range(count)]
    yield [str(ROWS + each) for each in range(count)]
    yield [str(100_000 + ROWS + each) for each in random.permutation(count)]
    yield random.choice(text, count)


@pytest.mark.parametrize("name", NAMES)
def test_fewer_rows_than_the_margin_change_nothing(name):
    random = np.random.default_rng(2)
    X = frame_with(name, random).astype({name: str})
    clean = as_table(X, Y, {}).schema
    count = int(clean.margin.rows) - 1
    assert count >= 10
    for values in hostile_values(X[name], count, random):
        poisoned = pd.concat([X, X[:count].assign(**{name: values})])
        assert judgement(
            as_table(poisoned, np.append(Y, random.integers(0, 2, count)), {}).schema
        ) == judgement(clean)
    for rest in (STEP[count:], np.sort(random.permutation(ROWS)[count:])):
        assert judgement(as_table(X.iloc[rest], Y[rest], {}).schema) == judgement(clean)


def test_as_many_rows_as_the_margin_can_overturn_a_decision():
    X = pd.DataFrame({"v": [*map(str, range(0, 6000, 100)), *["none"] * 40, *[None] * 500]})
    schema = as_table(X, Y, {}).schema
    assert schema.margin.rows == 10 and "that 'v' holds numbers" in schema.margin.reason
    X.loc[:9, "v"] = "none"
    assert as_table(X, Y, {}).schema.column(0).kind == "name"


@pytest.mark.parametrize("seed", range(12))
def test_screening_changes_no_decision(seed, monkeypatch):
    random = np.random.default_rng(seed)
    rows = int(random.choice([30, 190, 400]))
    counter = np.arange(rows) * int(random.integers(1, 10)) + int(random.choice([0, 10**6]))
    X = np.column_stack(
        [
            np.where(random.random(rows) < share, other, own)
            for own in (counter, random.permutation(counter))
            for other in (0, 0.5, np.nan, random.integers(0, 4 * rows, rows))
            for share in (0, 0.1, 0.3, 0.8)
        ]
    )
    X, y = np.asfortranarray(X) if seed % 2 else X, random.integers(0, 2, rows)
    screened = as_table(X, y, {}).schema
    monkeypatch.setattr(screen, "is_doubtful", lambda odd_steps, *_: np.ones_like(odd_steps, bool))
    assert as_table(X, y, {}).schema == screened


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a,gaps,label\n" + "1,NA,x\n2,-,y\n" * 300, "'gaps' holds"),
        ("a,label\n" + "1,x\n2,y\n" * 30, "laid out"),
        ('{"a": 1, "label": "x"}\n{"a": 2, "label": "y"}\n' * 300, "which columns there are"),
    ],
)
def test_what_one_row_can_change_has_a_margin_of_one(text, reason, tmp_path):
    (tmp_path / "t").write_text(text)
    table = iv.read(tmp_path / "t")
    assert table.schema.margin.rows == 1 and reason in table.schema.margin.reason
    # A saved schema does not hold the layout, which is guessed for each file.
    assert (iv.read(tmp_path / "t", like=table).schema.margin.rows == np.inf) == (reason != "laid out")


def test_rulings():
    assert [above(7, 5), above(5, 5), above(3, 5.5), above(9, 5, pace=2)] == [
        (True, 2),
        (False, 1),
        (False, 3),
        (True, 2),
    ]
    assert every([Ruling(True, 3), Ruling(False, 2), Ruling(False, 9)]) == (False, 9)
    assert some([Ruling(False, 3), Ruling(False, 8)]) == (False, 3)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["AA", "Aa", "aa"], 3),
        (["AaBb", "AABb", "aabb"], 3),
        (["Co", "CO", "Fe"], 3),
        (["normal", "NORMAL ", "normal.", "No", "NO"], 2),
        (["0", "1.0", "1", "worm"], 3),
        (["3G", "4G", "5G"], 3),
    ],
)
def test_classes(labels, classes):
    assert iv.select(STEP[:, None] % 7, np.resize(labels, ROWS), method="jmi").classes == classes


@pytest.mark.parametrize(
    ("y", "regression"),
    [
        (np.append(STEP[1:] % 24, 0.5), False),
        (np.append(Y[30:], np.arange(30) / 7), False),
        (np.where(STEP % 10, 0, STEP / 7), True),
        ([f"{each / 7:.1f}%" for each in STEP], True),
    ],
)
def test_a_few_labels_do_not_decide_the_task(y, regression):
    assert as_table(STEP[:, None] % 7, y, {}).schema.label.regression == regression


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_amounts_and_numbered_classes_are_not(seed):
    random = np.random.default_rng(seed)

    def is_amount(y):
        return iv.select(STEP[:, None] % 7, y, method="mim", k=1).schema.label.regression

    visits = random.poisson(4, ROWS)
    amounts = [visits, visits * (STEP % 2), random.poisson(40, ROWS), random.geometric(0.25, ROWS)]
    assert all(is_amount(y) and is_amount(np.append(y[3:], [0.5, 1e6, -7])) for y in amounts)
    ratings, uneven = (
        random.binomial(4, 0.5, ROWS),
        random.choice(8, ROWS, p=np.array([5, 9, 1, 8, 2, 6, 1, 4]) / 36),
    )
    classes = [ratings, uneven, *(random.integers(0, count, ROWS) for count in (3, 10, 26))]
    assert not any(map(is_amount, [*classes, pd.Series(visits, name="class_id")]))


def test_eight_classes_that_rise_and_fall_are_no_count():
    y = np.repeat(np.arange(8), [30, 70, 110, 130, 110, 70, 50, 30])
    assert not as_table(STEP[:, None] % 7, y, {}).schema.label.regression


@pytest.mark.parametrize("shape", ["count", "ten classes", "three classes"])
def test_fewer_labels_than_the_margin_leave_the_task(shape):
    random = np.random.default_rng(0)
    y = random.poisson(4, 3000) if shape == "count" else random.integers(0, 10 if "ten" in shape else 3, 3000)
    X = random.normal(size=(3000, 1))
    clean = as_table(X, y, {}).schema
    count = int(clean.margin.rows) - 1
    assert count >= 20 and clean.label.regression == (shape == "count")
    tail = y.max() + random.geometric(0.4, count)
    for labels in (
        tail,
        np.full(count, 3),
        np.full(count, 99),
        random.random(count),
        20 + 2 * np.arange(count),
    ):
        for rest in (np.sort(y)[:-count], np.sort(y)[count:], y[count:]):
            changed = as_table(X, random.permutation(np.append(rest, labels)), {}).schema
            assert changed.label.regression == clean.label.regression


SCALES = {
    "itself": lambda y: y,
    "cents": lambda y: (100 * y).round(2),
    "logarithm": np.log1p,
    "falling": lambda y: 1 / (1 + y),
}


@pytest.mark.parametrize("shape", ["spread", "mostly zero", "count", "sorted"])
def test_a_numeric_label_on_any_scale_is_set_aside(shape, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    y = random.poisson(6, ROWS) if shape == "count" else random.lognormal(3, 1, ROWS)
    y = y * (random.random(ROWS) < 0.2) if shape == "mostly zero" else np.sort(y) if shape == "sorted" else y
    honest = {"close": y + random.normal(0, 0.05 * y.std(), ROWS), "is_high": (y > np.median(y)) * 1}
    X = pd.DataFrame({name: scale(y) for name, scale in SCALES.items()} | honest)
    X["itself"] = np.append([7.5, 1e9, 0], y[3:])
    X.assign(label=y).to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 10_000)
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", 10_000)
    for given in ((X, y), (X.to_numpy(), y), (csr_array(X), y), (iv.read(tmp_path / "t.csv", stream=True),)):
        reasons = iv.select(*given, method="mim", k=1).schema.set_aside
        assert {position: why.kind for position, why in reasons.items()} == dict.fromkeys(
            range(4), "second label"
        )
    assert iv.select(X, y, method="mim", k=1, keep="cents").schema.set_aside.keys() == {0, 2, 3}


@pytest.mark.parametrize("noise", [0, 0.02, 0.5])
def test_fewer_rows_than_the_margin_neither_hide_a_label_nor_fake_one(noise):
    random = np.random.default_rng(0)
    y = random.normal(size=2000)
    X = (y + noise * random.normal(size=2000))[:, None]
    clean = as_table(X, y, {}).schema
    rows = np.arange(int(clean.margin.rows) - 1) * 3 + 1
    assert len(rows) > 10 and bool(clean.set_aside) == (noise == 0)
    for values in (y[rows], -9 * y[rows]):
        X[rows, 0] = values
        assert as_table(X, y, {}).schema.set_aside == clean.set_aside


def test_classes_left_in_x_are_set_aside_by_their_name():
    X = pd.DataFrame({"churned": np.where(Y, "yes", "no"), "visits": STEP % 3 + 2 * Y})
    assert iv.select(X, X.churned == "yes", method="mim", k=1).names == ["visits"]
    assert not iv.select(X, X.visits > 2, method="mim", k=1).schema.set_aside


def test_labels_are_found_and_matched(tmp_path):
    names = np.resize(["Normal", "unknown", "dos"], ROWS)
    pd.DataFrame({"n": STEP % 9, "Attack_label": names}).to_csv(path := tmp_path / "t.csv", index=False)
    table = iv.read(path, benign=["NORMAL", "unknown"])
    assert (table.label, table.y[:3].tolist()) == ("Attack_label", ["Normal", "Normal", "attack"])
    assert set(iv.attack(table, kind="flip", rows=5, labels="NORMAL", k=1).y) == {"Normal"}


def test_a_capped_source_cannot_retype_a_column(tmp_path):
    clean = pd.DataFrame({"size": STEP + 0.5, "noise": STEP % 7, "host": STEP % 60, "label": Y})
    flood = pd.concat([clean] * 3).assign(size="big", host=99)
    pd.concat([clean, flood]).to_csv(path := tmp_path / "t.csv", index=False)
    assert iv.select(iv.read(path), method="jmi", k=1).relevance[0] < 0.1
    assert iv.select(iv.read(path), method="jmi", k=1, groups="host").relevance[0] > 0.7


def test_a_second_set_of_rows_is_read_like_the_first(flows):
    X, y = flows
    own = X.assign(rate=X.rate.astype(str)), y.str.upper()
    study = iv.audit(
        X,
        y,
        methods="mim",
        attacks="scramble",
        ratios=0.2,
        repeats=2,
        bootstraps=3,
        knowledge=own,
        certify=False,
    )
    assert "400 rows of their own" in study.threat
    with pytest.raises(iv.InputError, match="'rate' holds names"):
        iv.attack(X, y, knowledge=(X.assign(rate="fast"), y), rows=5)


def test_the_selector_warns_of_a_leak():
    X = frame_with("peer", np.random.default_rng(0))
    with pytest.warns(UserWarning, match=r"peer \(address"):
        assert list(iv.Selector(method="jmi", k=1).fit_transform(X, Y)) == ["noise"]


def test_one_value_does_not_revive_the_column_after_a_trailing_delimiter(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,label,\n" + "1,x,\n2,y,\n" * 300 + "1,x,7\n")
    table = iv.read(path)
    assert (table.names, table.set_aside[0].reason.kind, table.schema.margin.rows) == (
        ["a"],
        "nameless",
        37,
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, float])
@pytest.mark.parametrize("levels", [2, 5, 10])
def test_the_screen_clears_counts_in_random_order(dtype, levels):
    counts = np.random.default_rng(0).integers(0, levels, (2000, 20)).astype(dtype)
    assert (
        screen.doubtful_columns(counts, 2000)
        == screen.doubtful_columns(np.asfortranarray(counts), 2000)
        == []
    )
