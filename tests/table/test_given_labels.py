import numpy as np
import pandas as pd
import pytest

import ironsieve as iv


@pytest.mark.parametrize("stream", [False, True])
def test_labels_beside_a_table_take_the_place_of_its_own(planted, tmp_path, stream):
    X, y = planted
    pd.DataFrame(X).add_prefix("f").assign(label=y).to_csv(tmp_path / "rows.csv", index=False)
    picked = iv.select(iv.read(tmp_path / "rows.csv", stream=stream), X[:, 0] > 0, method="mim", k=2)
    assert picked.scores == pytest.approx(iv.select(X, X[:, 0] > 0, method="mim", k=2).scores)
    assert (picked.names[0], picked.set_aside[0].name) == ("f0", "label")


def test_masked_cells_are_missing(planted):
    X, y = planted
    masked = iv.select(np.ma.masked_greater(X, 2), y, method="jmi", k=3)
    assert masked.scores == pytest.approx(iv.select(np.where(X > 2, np.nan, X), y, method="jmi", k=3).scores)
