import numpy as np
import pytest

import ironsieve as iv
from ironsieve.production.findings import points


@pytest.fixture(scope="module")
def rows():
    X = np.random.default_rng(0).integers(0, 9, (600, 6))
    return X, (X[:, 2] > 4).astype(int)


def test_a_passed_check_states_both_error_rates_and_any_bound(rows):
    picked = iv.select(*rows, method="jmi", k=1)
    plain, guarded = (iv.check(picked, *rows, hostile=hostile) for hostile in (0, 3))
    assert "a detector on the picks gives 0.0% errors, and one on all columns 0.0%." in plain.answer
    assert "Whichever 3 rows are hostile" in guarded.answer and "hostile" not in plain.answer
    assert [each.title for each in plain.classes] == ["errors on class 0", "errors on class 1"]


def test_a_shortfall_that_rounds_to_zero_has_no_sign():
    assert (points(-1e-6), points(-0.0125)) == ("0.00", "-1.25")


def test_random_sets_are_in_a_validations_table_but_not_in_its_line_charts(rows):
    page = iv.validate(*rows, methods="mim", k=[1, 2], classifier="bayes").to_html()
    charts, _, tables = page.partition("Against the number of features")[2].partition("Each method and size")
    assert "</svg> mim" in charts and "</svg> all" in charts and "</svg> random" not in charts
    assert "<th>random</th>" in tables
