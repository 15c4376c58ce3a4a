"""Attacks on wide and sparse tables, and the other quick ways, each against the plain way."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.poison.attacks.rows import PoisonRows
from ironsieve.selection.procedure import prepare


@pytest.fixture(scope="module")
def sparse():
    X = scipy.sparse.random_array((600, 450), density=0.008, format="csr", rng=np.random.default_rng(0))
    return X, (X[:, :40].sum(axis=1) > 0).astype(int)


def test_sparse_poison_has_the_values_of_dense_poison(sparse):
    data = prepare(*sparse, {}, "mim")[0]
    random = np.random.default_rng(0)
    rows = PoisonRows.copies(random.integers(600, size=50), 450)
    cells = np.where(
        random.random(rows.cells.shape) < 0.5, rows.cells, random.integers(-1, 600, rows.cells.shape)
    )
    for poison in (rows, replace(rows, cells=cells)):
        found = poison.data(data).features.sparse.toarray()
        np.testing.assert_array_equal(found, poison.data(data.dense()).features.matrix)


@pytest.mark.parametrize("kind", ["scramble", "flip", "lasso", "harm"])
def test_an_attack_on_sparse_rows_reports_what_select_gives(sparse, kind):
    X, y = sparse
    poison = iv.attack(X, y, kind=kind, rows=30, method="mim", k=2)
    after = iv.select(scipy.sparse.vstack([X, poison.X]), np.append(y, poison.y), method="mim", k=2)
    assert (poison.after.indices, poison.after.scores) == (after.indices, pytest.approx(after.scores))


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("threat", ["add", "remove", "change"])
def test_witnesses_that_were_planned_on_some_columns_hold_on_all(threat, frozen):
    random = np.random.default_rng(0)
    X = random.normal(size=(120, 450))
    y = (X[:, 440] + X[:, 300] + X[:, 100] > 0).astype(int)
    options = {"method": "mim", "k": 3, "include": 7, "bins": iv.fit_bins(X, y) if frozen else "auto"}
    proof = iv.certify(X, y, threat=threat, **options)
    for index in proof.indices[1:]:
        poison = proof.witness(index)
        rows = np.vstack([np.delete(X, poison.removed, axis=0), poison.X])
        assert (
            index not in iv.select(rows, np.append(np.delete(y, poison.removed), poison.y), **options).indices
        )


def test_frozen_bins_give_sparse_rows_the_radii_of_dense_ones():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 20_000)
    X = random.normal(3 * y[:, None] * [1, 0.3, 0], 1, (20_000, 3)) * (random.random((20_000, 3)) < 0.009)
    options = {"method": "jmi", "k": 2, "bins": iv.fit_bins(X, y), "witnesses": False}
    dense, sparse = (iv.certify(each, y, **options) for each in (X, scipy.sparse.csr_array(X)))
    assert dense.safe_up_to == sparse.safe_up_to and dense.safe_up_to[0] > 0


@pytest.mark.parametrize("threat", ["add", "remove"])
@pytest.mark.parametrize("names", [("0", "1"), ("ham", "spam")])
def test_witnesses_for_a_sparse_file_hold_when_they_are_written_out(sparse, tmp_path, names, threat):
    def write(X, y):
        cells = [[(column, row[column]) for column in np.flatnonzero(row)] for row in X]
        if names[0] == "ham":
            path, classes = tmp_path / "t.arff", ",".join(map(repr, dict.fromkeys(["ham", *map(str, y)])))
            header = [f"@attribute x{column} numeric" for column in range(X.shape[1])]
            lines = ["@relation t", *header, f"@attribute class {{{classes}}}", "@data"] + [
                "{" + "".join(f"{column} {value}," for column, value in row) + f"{X.shape[1]} '{label}'}}"
                for row, label in zip(cells, y, strict=True)
            ]
        else:
            path = tmp_path / "t.libsvm"
            lines = [
                label + "".join(f" {column + 1}:{value}" for column, value in row)
                for row, label in zip(cells, y, strict=True)
            ]
        path.write_text("\n".join(lines) + "\n")
        return iv.read(path)

    X, y = sparse[0].toarray(), np.array(names)[sparse[1]]
    table = write(X, y)
    proof = iv.certify(table, method="mim", k=2, threat=threat)
    poison = proof.witness(proof.indices[1])
    added, labels = poison.X.toarray(), list(map(str, poison.source[table.label].to_pylist()))
    assert labels == list(map(str, poison.y))
    assert set(labels) - set(names) or threat == "remove"
    written = [column.to_pylist() for column in poison.source.select(table.names).columns]
    np.testing.assert_array_equal(np.array(written, float).T, added)
    again = write(
        np.vstack([np.delete(X, poison.removed, axis=0), added]), [*np.delete(y, poison.removed), *labels]
    )
    assert iv.select(again, method="mim", k=2).names == poison.after.names
    assert proof.names[1] not in poison.after.names
