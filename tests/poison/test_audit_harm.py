"""What an audit says of harm: its estimates, its splits, its defences and its first screen."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import ironsieve as iv
from ironsieve.poison.attacks.registry import CONTROLS
from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.audit.summary import Repeats
from ironsieve.poison.audit.trials import Case, Run
from ironsieve.poison.audit.verdict import verdict
from ironsieve.report.charts import axis
from ironsieve.report.estimate import Estimate

QUICK = {"methods": "mim", "ratios": 0.3, "k": 3, "repeats": 3, "bootstraps": 3, "certify": False, "jobs": 1}


@pytest.fixture(scope="module")
def study(two_families):
    return iv.audit(*two_families, attacks="harm", defences=["update"], **QUICK | {"repeats": 6})


def worst_of(loss, methods, repeats):
    """Sum up made-up runs, whose loss is a function of the split and the attack."""
    cases = [Case(f"m{number}", attack, 0.1) for number in range(methods) for attack in ("harm", *CONTROLS)]
    runs = {
        case: [Run([], Mistakes(loss(repeat, case.attack))) for repeat in range(repeats + 1)]
        for case in dict.fromkeys([*cases, *(case.clean for case in cases)])
    }
    pilot = {case: own.pop() for case, own in runs.items()}
    return Repeats(runs, pilot, [0.1], 1).worst()


def test_the_worst_of_many_harmless_cases_is_seldom_called_harmful():
    random = np.random.default_rng(0)
    found = [worst_of(lambda *_: random.standard_normal(), 10, 5).harm for _ in range(300)]
    assert abs(np.mean([each.mean for each in found])) < 0.1
    assert sum(each.low > 0 for each in found) <= 15


def test_controls_are_compared_split_by_split():
    luck, harm = [0, 50, -30, 90, 7], {"harm": 3, "flip": 2}
    worst = worst_of(lambda repeat, attack: luck[repeat] + harm.get(attack, 0), 1, 4)
    assert (worst.attack, worst.harm, worst.beyond_controls) == ("harm", (3, 3, 3), (1, 1, 1))


def test_the_verdict_leads_with_harm_and_ends_with_the_defence_that_helps(study):
    undefended, updated = study.defences
    assert re.match(r"Yes, added rows can harm.* missed attacks go from .* false alarms", study.verdict[0])
    assert study.worst.after.missed_attacks > study.worst.before.missed_attacks + 0.05
    assert updated.harm.mean < undefended.harm.mean / 4
    assert re.match("What to do: .*ironsieve update", study.verdict[-1])
    assert json.loads(json.dumps(study.to_dict()))["defences"][1]["name"] == "update"


def test_the_first_screen_has_the_answer_a_chart_the_advice_and_its_origin(study):
    first = study.to_html().partition("<h2>How sure")[0]
    assert first.count("<figure") == 1
    for part in (study.verdict[0], "Guarded update", "<code>ironsieve update", "2,000 rows", iv.__version__):
        assert part in first


@pytest.mark.parametrize("change", [Estimate(0.9, 0.8, 1), Estimate(0.9, -0.2, 2)])
def test_a_wide_interval_is_called_inconclusive(study, change):
    unsure = replace(study, worst=study.worst._replace(harm=Estimate(0.1, -0.1, 0.3)), change=change)
    assert "inconclusive" in verdict(unsure)[0].lower()
    assert "--repeats" in verdict(unsure)[-1]


def test_the_output_says_which_selections_were_attacked(study):
    assert "those of mim, with k=3" in study.verdict[1] and "--method residual" in study.verdict[1]
    assert "says nothing about a plain select" in study.to_html().partition("<h2>How sure")[0]


def test_traffic_is_also_asked_about_evasion(study):
    assert study.evasion.answer in " ".join(str(study).split())
    assert (
        study.to_html().partition("disguised attacks get past")[2].partition("<h2>")[0].count("<figure") == 1
    )
    assert json.loads(json.dumps(study.to_dict()))["evasion"]


def test_other_data_is_not_told_about_attacks_on_a_network(planted):
    study = iv.audit(*planted, attacks="flip", **QUICK)
    assert study.evasion is None and "false negatives" in str(study)
    assert not re.search("missed attacks|false alarms", str(study) + study.to_html())


def test_the_detector_is_judged_on_the_test_rows(planted):
    X, y = planted
    study = iv.audit(X[:400], y[:400], test=(X[400:], 1 - y[400:]), attacks="flip", **QUICK)
    assert study.selections[0].rows == 400
    assert study.outcome("mim").missed_attacks.mean > 0.8


@pytest.mark.parametrize(
    ("split", "design"),
    [("group --by window", "3 folds that keep each group"), ("time", "3 periods"), ("family", "2 families")],
)
def test_the_splits_of_validate(run, flows_file, split, design):
    options = f"--methods mim --attacks flip --ratios 0.1 -k 2 --repeats 3 --bootstraps 3 --no-certify --split {split}"
    status, out, err = run("audit", flows_file, *options.split(), "--json")
    assert status == 0, err
    assert json.loads(out)["design"].startswith(design)


def test_every_defence_runs_on_a_regression_with_test_rows(planted):
    X, y = planted[0], planted[0][:, 0] + planted[0][:, 1]
    design = QUICK | {"attacks": "flip", "defences": ["robust", "update"], "repeats": 2, "k": 2}
    study = iv.audit(X[:300], y[:300], test=(X[300:], y[300:]), **design)
    assert [each.name for each in study.defences] == ["none", "robust", "update"]
    assert study.outcome("mim").accuracy_before.mean > 0.7


@pytest.mark.parametrize("values", [(0.9912, 0.9968), (0, 0), (1, 1), (-0.25, 1), (-3.1, 42), (0.5, 0.5001)])
def test_axes_fit_the_data(values):
    ticks = axis(values)
    assert ticks[0] <= values[0] <= values[1] <= ticks[-1] and 3 <= len(ticks) <= 6
    assert ticks[-1] - ticks[0] <= 3 * (values[1] - values[0] or 0.1)
