"""A few hostile rows must not change how the other rows are read, unless the certificate says that they can."""

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv

ROWS = 400
Y = np.arange(ROWS) % 2
NOISE = np.random.default_rng(0).normal(size=ROWS).round(2)
CLEAN = pd.DataFrame({"best": NOISE[::-1] + 4 * Y, "next": NOISE + Y, "label": Y})
UNSW = dict.fromkeys(["sbytes", "dbytes", "sload", "ct_srv_src", "ct_dst_ltm"], 0)


@pytest.fixture
def read(tmp_path):
    def read(frame, appended=b"", **reading):
        (tmp_path / "flows.csv").write_bytes(frame.to_csv(index=False).encode() + appended)
        return iv.read(tmp_path / "flows.csv", **reading)

    return read


def radius(table, **options):
    return iv.certify(table, k=1, method="mim", witnesses=False, **options).safe_up_to[0]


def test_a_later_byte_cannot_change_the_encoding(read):
    prices = CLEAN.assign(best="€" + CLEAN["best"].abs().astype(str))
    with pytest.raises(iv.InputError, match="Cannot read it as utf-8"):
        read(prices, b"\xe9,0,0\n")


@pytest.mark.parametrize("appended", [b"", b"part,1,0,worm\n", b",,,\n"])
def test_the_same_totals_are_skipped_whatever_is_appended(read, appended):
    parts = pd.DataFrame({"name": "part", "size": ["NA", *"1" * (ROWS - 1)], "label": Y, "rank": "1"})
    table = read(pd.concat([parts, parts.assign(name="Total", rank="NA")]), appended)
    assert table.rows == ROWS + appended.count(b"part")


def test_appended_labels_cannot_shift_the_others(tmp_path):
    rows, labels = tmp_path / "rows.csv", tmp_path / "labels.txt"
    rows.write_text(CLEAN.drop(columns="label").to_csv(index=False) + "0,0\n0,0\n")
    labels.write_text("\n".join(["outcome", *map(str, Y), "worm", ""]))
    with pytest.raises(iv.InputError, match="not one for each row"):
        iv.read(rows, label_file=labels)


def test_a_fraction_does_not_open_a_flag_to_new_classes(read):
    flagged = CLEAN.assign(**UNSW)
    assert radius(read(flagged)) > 10
    assert iv.select(read(flagged, b"0,0,0.5,0,0,0,0,0\n"), method="jmi", k=1).classes == 2
    assert radius(read(flagged.assign(label=1 + Y))) == 0  # One row of 0 merges these two classes.


@pytest.mark.parametrize(
    ("benign", "classes", "is_firm"), [("a", "AB", 0), ("A", "AB", 1), ("no", ["No", "Yes"], 1)]
)
def test_no_radius_rests_on_a_benign_class_that_one_row_can_take_over(read, benign, classes, is_firm):
    named = CLEAN.assign(label=[classes[each] for each in Y])
    assert (radius(read(named, benign=benign)) > 0) == is_firm
    labels = read(named, f"0,0,{benign}\n".encode(), benign=benign).y
    assert (labels[0] != labels[1]) == is_firm


def test_the_decisions_behind_merged_rows_limit_the_radius(read):
    table = read(CLEAN.assign(id=np.minimum(np.arange(ROWS), 101)), dedupe=True)
    assert table.schema.margin.rows == 2 and "'id'" in table.schema.margin.reason
    assert radius(table, keep="id") == 1


def test_the_proof_covers_names_in_a_column_that_had_no_value():
    y = np.arange(12_000) % 2
    clean = pd.DataFrame({"best": np.where(np.arange(12_000) % 40 < 2, 1 - y, y), "empty": np.nan})
    rows = np.arange(iv.certify(clean, y, k=1, method="mim", bins=3, witnesses=False).safe_up_to[0])
    poison = pd.DataFrame({"best": rows % 2, "empty": [f"w{row // 50}" for row in rows]})
    options = {"k": 1, "method": "mim", "bins": 3, "task": "classification"}
    after = iv.select(pd.concat([clean, poison]), np.append(y, 2 + rows // 50), **options)
    assert len(rows) > 500 and after.names == ["best"]


def test_no_radius_rests_on_two_spellings_of_no_value_staying_alike(read):
    assert radius(read(CLEAN.assign(gone=np.where(Y, "-999.0", "NA")), missing="-999")) == 0


@pytest.mark.parametrize("odd", ["2020-01-01", "9" * 30])
def test_another_file_does_not_change_saved_codes(read, odd, tmp_path):
    table = read(CLEAN.assign(best=80 + Y), categorical="best")
    (tmp_path / "more.csv").write_text(f"best,next,label\n{odd},0,0\n")
    both = iv.read([tmp_path / "flows.csv", tmp_path / "more.csv"], like=table)
    assert both.X["best"].to_pylist()[:2] == [80, 81]
