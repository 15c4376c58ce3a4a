import json

import pandas as pd
import pytest

import ironsieve as iv

HOSTILE = "<script>$x^$\x1b"
VERBS = {
    "select": lambda X, y: iv.select(X, y, method="jmi", k=2),
    "attack": lambda X, y: iv.attack(X, y, kind="flip", rows=3, k=2),
    "certify": lambda X, y: iv.certify(X, y, method="mim", k=2, witnesses=False),
    "validate": lambda X, y: iv.validate(X, y, methods="mim", k=2, classifier="bayes", progress=False),
    "audit": lambda X, y: iv.audit(
        X,
        y,
        methods="mim",
        attacks="noise",
        ratios=[0.1],
        k=2,
        repeats=2,
        bootstraps=3,
        progress=False,
    ),
}


@pytest.mark.parametrize("verb", VERBS)
def test_results_print_and_display_with_names_as_text(verb, planted):
    X, y = planted
    result = VERBS[verb](pd.DataFrame(X).add_prefix(HOSTILE), y)
    page, text = result._repr_html_(), str(result)
    assert "<table>" in page and (verb == "audit" or "&lt;script&gt;<span>$</span>x^" in page)
    assert "<script" not in page and "\x1b" not in page + text and len(text.splitlines()) > 3
    assert json.dumps(result.to_dict())
