"""`apply` and `transform` give every batch the same columns, types and codes."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.ensemble import RandomForestClassifier

import ironsieve as iv

ROWS = 300
RANDOM = np.random.default_rng(0)
Y = np.arange(ROWS) % 2
TRAIN = pd.DataFrame(
    {
        "rate": (RANDOM.normal(size=ROWS) + Y).round(2),
        "size": RANDOM.integers(0, 9, ROWS),
        "renewal": RANDOM.choice(["2020-01-31", "2021-03-14", "2019-12-25"], ROWS),
        "dst_port": RANDOM.choice([22, 80, 443], ROWS),
        "service": RANDOM.choice(["dns", "http", "3"], ROWS),
        "flags": RANDOM.choice(["02", "13", "1b", "1e"], ROWS),
        "cookie": 2**62 + RANDOM.integers(0, 4, ROWS),
    }
)
TYPES = [pa.float64()] * 2 + [pa.timestamp("us"), pa.float64()] + [pa.large_string()] * 3
BATCHES = {
    "whole numbers": TRAIN.assign(rate=1, service=3, flags=13, cookie=5),
    "fractions": TRAIN.assign(size=0.5, dst_port=80.5, renewal="31/01/2020 12:30"),
    "words": TRAIN.assign(**dict.fromkeys(TRAIN, "unknown")),
    "blanks": TRAIN.assign(**dict.fromkeys(TRAIN, None)),
}


@pytest.fixture(scope="module")
def picks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("picks")
    TRAIN.assign(label=Y).to_csv(folder / "train.csv", index=False)
    picked = iv.select(iv.read(folder / "train.csv"), method="mim", k="all", include=list(TRAIN))
    picked.save(folder / "picks.json")
    return folder / "picks.json"


@pytest.fixture
def applied(run, picks, tmp_path):
    def applied(frame, *options):
        frame.to_csv(tmp_path / "live.csv", index=False)
        status, _, said = run(
            "apply", picks, tmp_path / "live.csv", "--output", tmp_path / "out.parquet", *options
        )
        assert status == 0, said
        return pq.read_table(tmp_path / "out.parquet")

    return applied


@pytest.mark.parametrize("batch", BATCHES)
def test_every_batch_keeps_its_rows_and_gets_the_same_types(applied, batch):
    table = applied(BATCHES[batch])
    assert (table.num_rows, table.schema.types) == (ROWS, TYPES)
    assert applied(BATCHES[batch], "--encode").schema.types == [pa.float64()] * len(TYPES)


@pytest.mark.parametrize("options", [(), ("--encode",)])
def test_a_row_comes_out_the_same_in_any_batch(applied, options):
    batches = [each[:120] for each in (TRAIN, *BATCHES.values())]
    together = applied(pd.concat([each.astype(object) for each in batches]), *options)
    assert together == pa.concat_tables(applied(each, *options) for each in batches)


def test_names_and_long_numbers_come_out_as_written(applied):
    table = applied(TRAIN).to_pandas()
    assert all(table[name].tolist() == TRAIN[name].astype(str).tolist() for name in ("flags", "cookie"))


def test_rounding_is_never_silent(run, picks, tmp_path):
    TRAIN.assign(size=2**62 + 1).to_csv(tmp_path / "live.csv", index=False)
    assert "300 long whole number(s) are rounded" in run("apply", picks, tmp_path / "live.csv")[2]


def test_every_container_gets_the_codes_of_the_command(applied, picks, tmp_path):
    picked, expected = iv.load(picks), applied(TRAIN, "--encode").to_pandas()
    typed = TRAIN.astype({"renewal": "M8[ns]", "dst_port": float, "service": "category"}).iloc[:, ::-1]
    pd.testing.assert_frame_equal(picked.transform(typed[7:], encode=True), expected[7:])
    for X in (pl.from_pandas(typed), pa.table(TRAIN), iv.read(tmp_path / "live.csv", like=picked)):
        assert pa.table(picked.transform(X, encode=True)).to_pandas().equals(expected)
    assert np.array_equal(picked.transform(TRAIN.to_numpy(), encode=True), expected)
    assert expected.dst_port.tolist() == TRAIN.dst_port.map({22: 0, 80: 1, 443: 2}).tolist()


def test_a_model_takes_the_codes_as_they_are(picks):
    picked, odd = (
        iv.load(picks),
        TRAIN[:3].assign(rate=[np.inf, None, -1e300], service=["new", None, "newer"]),
    )
    model = RandomForestClassifier(5).fit(picked.transform(TRAIN, encode=True), Y)
    numbers = picked.transform(odd, encode=True)
    assert len(model.predict(numbers)) == 3
    assert (
        numbers.service.isna().tolist() == [False, True, False]
        and 3 <= numbers.service[0] != numbers.service[2]
    )


@pytest.mark.parametrize("bins", ["auto", None])
def test_categories_that_were_not_saved_stay_apart(bins):
    shops = pd.DataFrame({"shop": [f"s{row % 100}" if row % 3 else "main" for row in range(ROWS)]})
    codes = iv.select(shops, Y, method="mim", k=1, bins=bins).transform(shops, encode=True).shop
    assert codes.nunique() == shops.shop.nunique() == codes.groupby(shops.shop).nunique().sum()


def test_a_file_of_the_first_release_can_be_encoded():
    picked = iv.load(Path(__file__).parents[1] / "selection" / "data" / "certified-v1.json")
    X = pd.DataFrame({"service": ["ssh", "dns"], "packets": ["7", "x"]})
    assert np.array_equal(picked.transform(X, encode=True), [[7, 2], [np.nan, 0]], equal_nan=True)


def test_rename_finds_a_new_sensors_columns(applied):
    renamed = TRAIN.rename(columns={"flags": "tcp.f", "size": "rate", "rate": "size"})
    options = ("--rename", "tcp.f=flags", "--rename", "size=rate", "--rename", "rate=size")
    assert applied(renamed, *options) == applied(TRAIN)


CIC = {
    " Destination Port": "Dst Port",
    "Total Fwd Packets": "Tot Fwd Pkts",
    "Total Backward Packets": "Tot Bwd Pkts",
    "Total Length of Fwd Packets": "TotLen Fwd Pkts",
    "Bwd Packet Length Max": "Bwd Pkt Len Max",
    "Flow Bytes/s": "Flow Byts/s",
    "Fwd Packets/s": "Fwd Pkts/s",
    "Fwd IAT Total": "Fwd IAT Tot",
    "Min Packet Length": "Pkt Len Min",
    "Packet Length Variance": "Pkt Len Var",
    "FIN Flag Count": "FIN Flag Cnt",
    "Average Packet Size": "Pkt Size Avg",
    "Avg Fwd Segment Size": "Fwd Seg Size Avg",
    "Fwd Avg Bytes/Bulk": "Fwd Byts/b Avg",
    "Fwd Avg Packets/Bulk": "Fwd Pkts/b Avg",
    "Bwd Avg Bulk Rate": "Bwd Blk Rate Avg",
    "Subflow Fwd Bytes": "Subflow Fwd Byts",
    "Init_Win_bytes_forward": "Init Fwd Win Byts",
    "act_data_pkt_fwd": "Fwd Act Data Pkts",
    "min_seg_size_forward": "Fwd Seg Size Min",
}


def test_the_spellings_of_cic_ids2017_and_2018_match(run, tmp_path):
    old = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (ROWS, len(CIC))), columns=list(CIC))
    picked, new = iv.select(old, Y, method="mim", k="all"), old.rename(columns=CIC).iloc[:, ::-1]
    picked.save(tmp_path / "picks.json")
    new.to_csv(tmp_path / "new.csv", index=False)
    written = pd.read_csv(io.StringIO(run("apply", tmp_path / "picks.json", tmp_path / "new.csv")[1]))
    assert len(picked) == len(CIC) and np.array_equal(picked.transform(new), old[picked.names])
    assert np.array_equal(written, old[picked.names])


@pytest.mark.parametrize("name", ["fwd_bwd_rate", "src_to_dst_bytes"])
def test_the_same_words_in_the_other_direction_are_another_column(name):
    picked = iv.select(pd.DataFrame({name: Y}), Y, method="mim", k=1)
    other = {"fwd_bwd_rate": "bwd_fwd_rate", "src_to_dst_bytes": "dst_to_src_bytes"}[name]
    with pytest.raises(iv.InputError, match="no column"):
        picked.transform(pd.DataFrame({other: Y}))


def test_a_file_opens_after_another_program_has_respelled_its_numbers(tmp_path):
    picked = iv.select(Y[:, None] * 1.0, Y * 1.0, method="mim", k=1)
    picked.save(path := tmp_path / "picks.json")
    fields = json.loads(
        path.read_text(), parse_float=lambda text: int(number) if (number := float(text)) % 1 == 0 else number
    )
    path.write_text(json.dumps(fields))
    assert ".0," not in path.read_text() and iv.load(path) == picked
    path.write_text(json.dumps(fields).replace('"rows": 300', '"rows": 301'))
    with pytest.raises(iv.InputError, match="checksum"):
        iv.load(path)
