"""Naming the label's column is the same as giving that column as y, and the others as X."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ironsieve as iv

JMI = {"method": "jmi", "k": 2}


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    strong, weak, noise = random.normal(size=(3, 400)).round(2)
    churned = np.where(strong + weak / 2 > 0, "yes", "no")
    return pd.DataFrame({"noise": noise, "churned": churned, "weak": weak, "strong": strong})


@pytest.mark.parametrize(
    "held",
    [pd.DataFrame, pa.table, pl.DataFrame, lambda frame: dd.from_pandas(frame, 2)],
    ids=["pandas", "arrow", "polars", "dask"],
)
def test_in_any_frame(frame, held):
    found = iv.select(held(frame), "churned", **JMI)
    assert (found.names, found.indices, found.label) == (["strong", "weak"], [2, 1], "churned")
    assert found.scores == pytest.approx(
        iv.select(frame.drop(columns="churned"), frame.churned, **JMI).scores
    )


def test_in_a_table_that_has_another_label(frame, tmp_path):
    frame.assign(label=frame.noise > 0).to_csv(path := tmp_path / "t.csv", index=False)
    expected = iv.select(iv.read(path, label="churned"), **JMI)
    assert iv.select(iv.read(path), "churned", **JMI) == expected
    assert iv.select(iv.read(path, label="churned"), "churned", **JMI) == expected


def test_in_other_verbs(frame):
    picked = iv.select(frame, "churned", **JMI)
    assert iv.select(frame, "churned", like=picked, **JMI).names == picked.names
    assert iv.certify(frame, "churned", witnesses=False, **JMI).names == picked.names
    assert iv.fit_bins(frame, "churned").names == ("noise", "weak", "strong")
    assert list(picked.transform(frame)) == picked.names


def test_a_name_that_is_not_there(frame):
    with pytest.raises(iv.InputError, match=r"Unknown column 'churnd'.*churned"):
        iv.select(frame, "churnd", **JMI)
    with pytest.raises(iv.InputError, match="X is an array"):
        iv.select(np.eye(3), "churned", **JMI)
