import numpy as np
import pytest

from ironsieve.counting.factors import factorise, joined_factors
from ironsieve.counting.partition import Partition
from ironsieve.info.merging import as_rows, joint_cells
from ironsieve.info.sample import Sample


@pytest.mark.parametrize(
    "columns",
    [
        (["b", "a", "c"], ["c", "a"]),
        (["b", "a"], ["z", None]),
        (["b", "d"], ["c"], ["a"]),
        (["b", 1], [1, "b"]),
        (["b"], [2**70]),
        ([None], ["a"]),
        (["a"], [None]),
    ],
)
def test_joined_columns_are_numbered_as_one_column_would_be(columns):
    joined = joined_factors([factorise(np.array(each, object)) for each in columns])
    whole = factorise(np.array([value for each in columns for value in each], object))
    assert joined.values.tolist() == whole.values.tolist()
    assert (joined.partition.codes.tolist(), joined.has_missing) == (
        whole.partition.codes.tolist(),
        whole.has_missing,
    )


@pytest.mark.parametrize("shape", [(3, 1, 2), (256, 255, 2), (70_000, 65_536, 300, 5), (9,) * 18])
def test_merged_rows_are_the_distinct_rows_with_their_repeats(shape):
    random = np.random.default_rng(0)
    rows = np.vstack([random.integers(0, shape, (50, len(shape))), np.array(shape) - 1]).repeat(2, axis=0)
    parts = list(map(Partition.of, rows.T, shape))
    merged, columns = as_rows(Sample(None, parts[-1]), joint_cells(parts), shape)
    distinct, repeats = np.unique(rows, axis=0, return_counts=True)
    assert np.column_stack([each.codes for each in (*columns, merged.label)]).tolist() == distinct.tolist()
    assert merged.row_weights.tolist() == repeats.tolist()
