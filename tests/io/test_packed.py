"""A table whose numbers are packed is judged, selected from and written as one whose columns stay apart."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import ironsieve as iv
from ironsieve.counting.factors import from_dictionary
from ironsieve.io import blocks, packed
from ironsieve.io.arrow import from_texts
from ironsieve.io.formats import parquet
from ironsieve.schema.cells import to_column


def columns(only_numbers):
    random, rows = np.random.default_rng(5), 900
    y = random.integers(0, 2, rows)
    late, gaps = np.arange(rows) > 700, random.random(rows) < 0.1
    numbers = {
        "counter": np.arange(rows),
        "small": random.integers(-128, 128, rows) // (1 + y),
        "edge": random.choice([0, 128, 2**15, 2**31], rows),
        "grows": random.integers(0, 9, rows) * np.where(late, 10**6, 1),
        "floats": random.normal(y),
        "singles": random.normal(y).astype(np.float32),
        "unsigned": random.integers(0, 250, rows, np.uint8),
        "gaps": pa.array(random.integers(0, 5, rows) + y, mask=gaps),
        "late gaps": pa.array(random.normal(y), mask=late),
        "infinite": np.where(gaps, np.inf, random.normal(y)),
        "constant": np.zeros(rows),
    }
    others = {
        "huge": 2**53 + random.integers(0, 3, rows) + y,
        "both gaps": pa.array(np.where(late, np.nan, random.normal(y)), mask=gaps),
        "late word": np.where(late & gaps, "broken", random.integers(0, 9, rows).astype(str)),
        "dst_port": random.choice([22, 80, 443], rows),
        "empty": pa.nulls(rows, pa.float64()),
    }
    return pa.table(numbers | ({} if only_numbers else others) | {"label": y})


@pytest.mark.parametrize("only_numbers", [False, True])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet", "stream"])
def test_packing_changes_nothing(form, only_numbers, monkeypatch, tmp_path):
    table, path = columns(only_numbers), tmp_path / "rows"
    (pa.parquet.write_table if form == "parquet" else pa.csv.write_csv)(table, path)
    monkeypatch.setattr(blocks, "LEAST_BLOCK_BYTES", 2**12)
    monkeypatch.setattr(blocks, "MOST_BLOCK_BYTES", 2**14)
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 1)

    def outcome(fewest_columns):
        monkeypatch.setattr(packed, "FEWEST_COLUMNS", fewest_columns)
        if form == "frame":
            picked = iv.select(table.drop_columns("label"), table["label"], method="jmi", k="all")
            return picked, picked.schema, picked.column_rows()
        read = iv.read(path, stream=form == "stream")
        assert isinstance(read.cells()[0].columns, packed.Packed) == (fewest_columns == 1)
        picked = iv.select(read, method="jmi", k="all")
        written = [(each.schema, repr(each.to_pydict())) for each in (read.source, read.X)]
        return picked, picked.schema, picked.column_rows(), written

    assert outcome(1) == outcome(1000)


@pytest.mark.parametrize("seed", range(5))
def test_many_names_are_numbered_as_few_are(seed):
    random = np.random.default_rng(seed)
    names = ["".join(random.choice(list("aZ é\uffee\U0001f600"), 4)) for _ in range(400)] + [None] * seed
    codes = random.integers(-(seed % 2), len(names), 500)
    found = to_column(pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), from_texts(names)))
    expected = from_dictionary(codes, names, ordered=False)
    assert found.values.tolist() == expected.values.tolist()
    assert found.partition.levels == expected.partition.levels
    assert np.array_equal(found.partition.codes, expected.partition.codes)
