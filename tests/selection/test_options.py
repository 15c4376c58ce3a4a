import ast
import inspect
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import ironsieve as iv
from ironsieve.cli import commands
from ironsieve.selection.loading import needs_rows

VERBS = [iv.select, iv.attack, iv.certify, iv.audit, iv.validate]
QUICK_AUDIT = {"attacks": "flip", "ratios": 0.05, "repeats": 2, "bootstraps": 3, "certify": False, "jobs": 1}


@pytest.mark.parametrize("verb", [*VERBS, iv.Selector])
def test_every_verb_shows_every_shared_option(verb):
    shared = set(iv.Options.__annotations__) - ({"sample_weight"} if verb is iv.Selector else set())
    parameters = inspect.signature(verb).parameters
    assert shared <= set(parameters)
    assert (parameters["bins"].default, parameters["debias"].default) == ("auto", True)
    assert [name for name in shared if f"\n    {name}: " not in verb.__doc__] == []


@pytest.mark.parametrize("verb", VERBS)
def test_every_command_takes_every_shared_option(verb):
    taken = {parameter.name for parameter in commands.commands[verb.__name__].params}
    assert set(iv.Options.__annotations__) - taken == {"sample_weight", "stop"}


@pytest.mark.parametrize("verb", [*VERBS, iv.Selector])
@pytest.mark.parametrize(("typed", "meant"), [("ballance", "balance"), ("betta", "beta")])
def test_a_misspelt_option_is_named_with_the_likely_one(verb, typed, meant, planted):
    with pytest.raises(
        iv.InputError, match=f"{verb.__name__} has no option '{typed}'. Did you mean '{meant}'"
    ):
        verb(*planted, **{typed: 1})


def test_a_methods_option_has_two_spellings(planted):
    by_keyword = iv.select(*planted, method="mifs", beta=1)
    assert by_keyword == iv.select(*planted, method="mifs", options={"beta": 1})
    assert by_keyword != iv.select(*planted, method="mifs")
    with pytest.raises(iv.InputError, match="twice"):
        iv.select(*planted, method="mifs", beta=1, options={"beta": 2})
    with pytest.raises(iv.InputError, match="Did you mean 'beta'"):
        iv.select(*planted, method="mifs", options={"betta": 2})


def test_a_methods_option_does_not_collide_with_a_verbs(run, flows_file):
    status, _, err = run("audit", flows_file, "--option", "repeats=2")
    assert (status, "has an option 'repeats'" in err) == (2, True)
    status, out, _ = run(
        "validate", flows_file, "--method", "wrapper", "--option", "folds=2", "-k", 1, "--classifier", "bayes"
    )
    assert (status, "in 3 stratified folds" in out) == (0, True)
    assert "folds must be" in run("validate", flows_file, "--method", "wrapper", "--option", "folds=1")[2]


def test_debias_reaches_the_problem_from_every_verb(planted):
    seen = []

    def method(problem, k):
        seen.append(problem.debias)
        yield iv.Step(5, 1.0, 0.0)

    for debias in (True, False):
        seen.clear()
        iv.select(*planted, method=method, k=1, debias=debias)
        iv.Selector(method, 1, debias=debias).fit(*planted)
        iv.certify(*planted, method=method, k=1, debias=debias, witnesses=False)
        iv.attack(*planted, method=method, k=1, debias=debias, kind="flip", rows=3)
        iv.validate(*planted, methods=method, k=1, debias=debias, classifier="bayes", jobs=1)
        iv.audit(*planted, methods=method, k=1, debias=debias, **QUICK_AUDIT)
        assert set(seen) == {debias}


def test_trusted_rows_are_read_like_the_main_file(run, flows, tmp_path):
    frame = flows[0].assign(label=flows[1]).rename(columns={"size": "величина"})
    frame.to_csv(tmp_path / "all.csv", index=False, encoding="koi8-r")
    frame[:100].to_csv(tmp_path / "clean.csv", index=False, encoding="koi8-r")
    arguments = "--encoding", "koi8-r", "--trusted", tmp_path / "clean.csv", "-k", 1, "--json"
    assert json.loads(run("select", tmp_path / "all.csv", *arguments)[1])["features"][0]["name"] == "величина"


def test_a_method_gets_only_what_it_declares():
    X = scipy.sparse.random_array((400, 300), density=0.005, rng=0).tocsr()
    y = np.arange(400) % 2
    sparse = []

    def steps(problem, k):
        sparse.append(problem.data.features.sparse is not None)
        yield iv.Step(0, 1.0, 0.0)

    for method in (steps, iv.Picker(steps), iv.Picker(steps, runs_on_sparse=True)):
        iv.select(X, y, method=method, k=1)
    assert sparse == [False, False, True]
    assert needs_rows(steps, {}) == "The method steps"
    assert needs_rows(iv.Picker(steps, runs_in_chunks=True), {}) is None


def test_a_methods_spelling_does_not_change_what_it_supports():
    X = scipy.sparse.random_array((40_000, 20_000), density=1e-5, rng=0).tocsr()  # Too large to make dense.
    y = np.arange(40_000) % 2
    assert iv.select(X, y, method="Fisher", k=2) == iv.select(X, y, method="fisher", k=2)


def test_a_method_can_have_its_own_rule_for_auto(planted):
    def columns(*wanted):
        return lambda problem, k: (iv.Step(column, 1.0, 0.0) for column in wanted)

    method = iv.Picker(columns(5, 2, 6), auto_steps=columns(0, 1))
    assert iv.select(*planted, method=method, k=2).indices == [5, 2]
    assert iv.select(*planted, method=method, k="auto").indices == [0, 1]


@pytest.mark.parametrize("method", ["correlation", "lasso"])
def test_a_method_on_values_keeps_columns_whose_bins_coincide(method):
    logged, noise = np.random.default_rng(0).normal(size=(2, 500))
    X = pd.DataFrame({"raw": np.exp(3 * logged), "logged": logged})
    picked = iv.select(X, logged + 0.1 * noise, method=method, k=1)
    assert (picked.names, picked.set_aside) == (["logged"], ())


def test_mici_needs_no_label(planted):
    assert (
        iv.select(planted[0], method="mici", k=3).indices == iv.select(*planted, method="mici", k=3).indices
    )


def test_type_checkers_see_exactly_the_exported_names():
    tree = ast.parse(Path(iv.__file__).read_text("utf-8"))
    typed = {
        name.asname for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for name in node.names
    }
    assert typed - {None} == set(iv.__all__)
    assert all(getattr(iv, name).__doc__ for name in iv.__all__)
