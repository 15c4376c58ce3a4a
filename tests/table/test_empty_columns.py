"""A sparse table whose empty columns are left out gives the same selection as one in which they are counted."""

import json

import numpy as np
import pytest
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

import ironsieve as iv
from ironsieve.selection import occupied


def mostly_empty(width=600):
    random = np.random.default_rng(3)
    y = random.integers(0, 2, 120)
    filled = (random.random((120, 14)) < 0.1 + 0.3 * y[:, None] * random.random(14)) * random.integers(
        1, 4, (120, 14)
    )
    filled[:, 5] = 2 * filled[:, 2]
    filled[:, 6] = filled[:, 2] ** 2  # A copy to the bins, but not to a method that reads values.
    rows, columns = filled.nonzero()
    places = np.append(np.sort(random.choice(np.arange(2, width - 1), 13, replace=False)), width - 1)
    cells = filled[rows, columns], (rows.astype(np.int32), places[columns].astype(np.int32))
    return scipy.sparse.csr_array(cells, (120, width)), y


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 20, "cumulative": True, "explain": True},
        {"k": "auto"},
        {"k": 0.01, "method": "cmim"},
        {"method": "fisher", "k": 14},
        {"method": "mrmr", "bins": None, "k": 20},
        {"include": ["name:x1"], "keep": ["name:x400"], "drop": ["name:x599"]},
    ],
)
def test_leaving_out_empty_columns_changes_nothing(options, from_file, monkeypatch, tmp_path):
    given = mostly_empty()
    if from_file:
        dump_svmlight_file(*given, str(tmp_path / "rows.svm"), zero_based=False)
        given = (iv.read(tmp_path / "rows.svm"),)
    options = {"method": "jmi"} | options
    expected = iv.select(*given, **options)
    monkeypatch.setattr(occupied, "FEWEST_LEFT_OUT", 0)
    found = iv.select(*given, **options)
    assert len(found.basis.measures.columns) < 40
    assert found == expected
    assert found.column_rows() == expected.column_rows()
    assert found.schema == expected.schema


def test_a_huge_index_costs_nothing_in_the_saved_file(tmp_path):
    X, y = mostly_empty(4_000_000)
    dump_svmlight_file(X, y, str(tmp_path / "rows.svm"), zero_based=False)
    picked = iv.select(iv.read(tmp_path / "rows.svm"), method="jmi", k=3)
    assert picked.indices == iv.select(X, y, method="jmi", k=3).indices
    assert picked.names == [f"x{index + 1}" for index in picked.indices]
    assert len(picked.set_aside) == 4_000_000 - 12
    assert picked.set_aside[0] == ("x1", "constant")
    assert len(json.dumps(picked.to_dict())) < 10**6
    picked.save(tmp_path / "picks.json")
    assert (tmp_path / "picks.json").stat().st_size < 200_000 and picked.basis.bins is None
    taken = iv.load(tmp_path / "picks.json").transform(iv.read(tmp_path / "rows.svm"))
    assert np.array_equal(np.array(taken.columns).T, X[:, picked.indices].toarray())
