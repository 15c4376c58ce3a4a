"""A lazy frame, or a reader that gives its batches only once, works wherever a frame does."""

import pyarrow as pa
import pytest

import ironsieve as iv

PICK = {"method": "mim", "k": 2}
VERBS = {
    "select": lambda X, y, _: iv.select(X, y, **PICK).names,
    "Selector": lambda X, y, _: iv.Selector(**PICK).fit_transform(X, y).shape,
    "transform": lambda X, _, picked: picked.transform(X).shape,
    "fit_bins": lambda X, y, _: iv.fit_bins(X, y),
    "certify": lambda X, y, _: iv.certify(X, y, method="mim", k=1).brackets,
    "check": lambda X, y, picked: iv.check(picked, X, y).passed,
}


@pytest.mark.parametrize("verb", VERBS)
def test_lazy_input_gives_the_answer_of_a_frame(verb, planted):
    polars = pytest.importorskip("polars")
    X = pa.table({f"f{column}": planted[0][:150, column] for column in (0, 2, 5)})
    y = pa.table({"label": planted[1][:150]})
    picked = iv.select(X, y, **PICK)
    expected = VERBS[verb](X, y, picked)
    for lazy in (lambda table: table.to_reader(50), polars.LazyFrame):
        assert VERBS[verb](lazy(X), lazy(y), picked) == expected
