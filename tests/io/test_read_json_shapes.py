"""JSON that is not one flat object for each row."""

import json

import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.io import blocks

FRAME = pd.DataFrame({"bytes": [512, 40, 7], "rate": [0.5, None, 2.0], "label": ["normal", "scan", "scan"]})


@pytest.mark.parametrize("indent", [None, 2])
def test_the_default_of_pandas_is_read_as_rows(indent, tmp_path):
    FRAME.to_json(tmp_path / "rows.json", indent=indent)
    assert iv.read(tmp_path / "rows.json").source.to_pandas().equals(FRAME)


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=orient) for orient in ("index", "split", "table")),
        json.dumps(FRAME.to_dict("list")),
    ],
)
def test_other_shapes_of_one_object_are_refused(text, tmp_path):
    (tmp_path / "rows.json").write_text(text)
    with pytest.raises(iv.InputError, match='orient="records"'):
        iv.read(tmp_path / "rows.json")


def test_one_nested_record_is_one_row(tmp_path):
    (tmp_path / "row.json").write_text(
        '{"sent": {"bytes": 1, "packets": 2}, "got": {"bytes": 3, "packets": 4}}'
    )
    assert iv.read(tmp_path / "row.json").names == ["sent.bytes", "sent.packets", "got.bytes", "got.packets"]


@pytest.mark.parametrize("block_bytes", [2**10, 2**20])
@pytest.mark.parametrize("last_rate", [2, "changes its type"])
def test_a_late_inner_field_stands_beside_its_siblings(block_bytes, last_rate, monkeypatch, tmp_path):
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", block_bytes)
    rows = [{"flow": {"bytes": row % 7}, "rate": row % 3, "label": row % 2} for row in range(400)]
    rows.append({"late": 1, "flow": {"flags": 5, "bytes": 1}, "rate": last_rate, "label": 0})
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    source = iv.read(tmp_path / "rows.jsonl").source
    assert source.column_names == ["flow.bytes", "flow.flags", "rate", "label", "late"]
    assert (source["flow.flags"][-1].as_py(), source["late"][-1].as_py()) == (5, 1)
