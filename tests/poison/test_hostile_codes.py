"""Hostile rows must not change how frozen bins and capped sources treat the other rows."""

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv

ROWS = 1000
Y = np.arange(ROWS) % 2
NOISE = np.random.default_rng(0).normal(size=ROWS).round(2)
CLEAN = pd.DataFrame(
    {"best": NOISE[::-1] + 4 * Y, "next": NOISE + Y, "label": Y, "host": np.arange(ROWS) // 4}
)


def read(path, *frames, **reading):
    pd.concat([frame.astype(str) for frame in frames]).to_csv(path / "flows.csv", index=False)
    return iv.read(path / "flows.csv", **reading)


@pytest.mark.parametrize("odd", ["worm", "true", "9" * 30])
def test_frozen_codes_match_with_and_without_a_word_among_them(odd, tmp_path):
    clean = CLEAN.assign(best=80 + Y)
    plain = read(tmp_path, clean, categorical="best")
    worded = read(tmp_path, clean, clean[:1].assign(best=odd), categorical="best")
    for fitted, used in [(plain, worded), (worded, plain)]:
        picked = iv.select(used, method="jmi", k=1, bins=iv.fit_bins(fitted))
        assert picked.names == ["best"] and picked.scores[0] > 0.98


def test_a_source_named_like_a_date_does_not_merge_the_numbered_ones(tmp_path):
    flood = pd.concat([CLEAN, CLEAN]).assign(best=0, host="2020-01-01")
    picked = iv.select(read(tmp_path, CLEAN, flood), method="jmi", k=1, groups="host", cap=4)
    assert picked.names == ["best"] and picked.scores[0] > 0.7


def test_a_benign_class_settles_the_task_when_sources_are_capped(tmp_path):
    clean = CLEAN.assign(label=Y * np.arange(ROWS) / 4)
    assert iv.select(read(tmp_path, clean, benign=0), method="jmi", k=1, groups="host", cap=3).classes == 2


def test_a_flood_cannot_cancel_include(tmp_path):
    clean = CLEAN.assign(id=np.arange(ROWS))
    flood = pd.concat([clean] * 6).assign(id=1, host=-1)
    assert iv.select(read(tmp_path, clean, flood), method="jmi", k=1, groups="host", include="id").names == [
        "id"
    ]
