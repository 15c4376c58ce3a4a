"""`Ranges` against the plain lists that it stands for, and the LIBSVM reader against scikit-learn's."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import ironsieve as iv
from ironsieve.io.ranges import Ranges, all_but


def some_names(random):
    ends = np.sort(random.choice(30, 4, replace=False)).tolist()
    parts = [range(*ends[:2]), range(*ends[2:]), "label"]
    return Ranges([parts[each] for each in random.permutation(3)[: random.integers(1, 4)]], as_names=True)


@pytest.mark.parametrize("seed", range(30))
def test_ranges_act_as_lists(seed):
    random = np.random.default_rng(seed)
    names, other = some_names(random), some_names(random)
    listed = list(names)
    assert [names[place] for place in range(-len(names), len(names))] == 2 * listed
    assert list(map(names.index, listed)) == list(range(len(names)))
    assert [name in names for name in (*other, "x01", 3)] == [name in listed for name in (*other, "x01", 3)]
    gaps = set(random.integers(-1, 12, 4).tolist())
    assert names.take(all_but(len(names), gaps)) == [
        name for place, name in enumerate(listed) if place not in gaps
    ]
    joined, places = names.extended(other)
    assert joined == list(dict.fromkeys([*listed, *other]))
    assert [joined[place] for place in np.array(places)] == list(other)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r", b" # a remark\n"])
@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_is_read_as_scikit_learn_reads_it(line_end, zero_based, tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "rows.svm"
    X = scipy.sparse.random_array((300, 50), density=0.1, format="csr", rng=random)
    X.data = random.normal(size=X.nnz) * 10.0 ** random.integers(-30, 12, X.nnz)
    dump_svmlight_file(
        X, random.integers(-1, 2, 300), str(path), zero_based=zero_based, query_id=np.arange(300)
    )
    expected, y = load_svmlight_file(path)
    path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    table = iv.read(path)
    assert np.array_equal(table.X.toarray(), expected.toarray())
    assert np.array_equal(table.y, y)


@pytest.mark.parametrize(
    "line", ["1 2:", "1 :3", "1 2:3:4", "1 2:x", "1 2", "1 2:+-3", "1:2 3:4", "1 2:é", "q 1:2"]
)
def test_a_malformed_libsvm_line_is_named(line, tmp_path):
    (tmp_path / "rows.svm").write_text(f"1 1:2\n# a remark\n\n0 2:1\n{line}\n1 1:1", "utf-8")
    with pytest.raises(iv.InputError, match="Line 5 is not one label"):
        iv.read(tmp_path / "rows.svm")
