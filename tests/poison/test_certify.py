import json

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.poison.attacks.registry import ATTACKS


def replayed(poison, X, y, **options):
    kept = np.delete(np.arange(len(X)), poison.removed)
    return iv.select(
        pd.concat([X.iloc[kept], poison.X]), pd.concat([y.iloc[kept], poison.y]), **options
    ).indices


@pytest.mark.parametrize("threat", ["add", "remove", "change"])
@pytest.mark.parametrize("method", ["mim", "jmi", "mrmr", "cmim", "disr"])
def test_witnesses_replay_and_lie_above_the_proof(flows, method, threat):
    X, y = flows
    options = {"method": method, "k": 3, "drop": "row"}
    proof = iv.certify(X, y, threat=threat, **options)
    assert proof.indices == iv.select(X, y, **options).indices
    assert any(proof.evicted_by)
    for index, safe, evicted in zip(proof.indices, proof.safe_up_to, proof.evicted_by, strict=True):
        if evicted is not None:
            poison = proof.witness(index)
            assert safe < evicted == max(len(poison.X), len(poison.removed))
            assert (len(poison.X) > 0, len(poison.removed) > 0) == (threat != "remove", threat != "add")
            assert index not in replayed(poison, X, y, **options)


@pytest.mark.parametrize("kind", [kind for kind in ATTACKS if kind not in ("promote", "harm")])
def test_no_attack_of_ours_breaks_a_certificate(planted, kind):
    for method in ("mim", "jmi", "mrmr"):
        proof = iv.certify(*planted, method=method, k=2, witnesses=False)
        assert proof.safe_up_to[0] > 0
        for index, safe in zip(proof.indices, proof.safe_up_to, strict=True):
            assert (
                not safe
                or not iv.attack(*planted, kind=kind, target=index, rows=safe, method=method, k=2).succeeded
            )


def test_witnesses_bring_a_new_label_where_the_classes_are_open(planted):
    proof = iv.certify(*planted, method="mim", k=2)
    assert 2 in proof.witness(2).y
    assert set(iv.certify(*planted, method="mim", k=2, labels=[0, 1]).witness(2).y) <= {0, 1}


def test_frozen_bins_give_a_tighter_bracket(planted, tmp_path):
    pd.DataFrame(planted[0]).add_prefix("c").assign(label=planted[1]).to_csv(tmp_path / "t.csv", index=False)
    table = iv.read(tmp_path / "t.csv", benign=0)
    refitted, frozen = (
        iv.certify(table, method="mim", k=3, bins=bins) for bins in (7, iv.fit_bins(table, bins=7))
    )
    assert all(a <= b for a, b in zip(refitted.safe_up_to, frozen.safe_up_to, strict=True))
    assert frozen.evicted_by[2] < 1.4 * frozen.safe_up_to[2]


def test_radii_stop_where_the_number_of_bins_would_jump(planted):
    X, y = (np.concatenate([each, each[:40]]) for each in planted)
    proof = iv.certify(X, y, method="mim", k=3, witnesses=False)
    assert max(proof.safe_up_to) == 647 - 640
    assert proof.notes[0].startswith("No radius passes 7 rows, because more could change the number of bins")


def test_a_copy_that_one_row_revives_is_covered(planted):
    X, y = planted
    proof = iv.certify(np.column_stack([X, X[:, 5]]), y, method="mim", k=2)
    assert (proof.indices, proof.safe_up_to[1], proof.evicted_by[1]) == ([5, 2], 0, 1)


def test_less_effort_gives_smaller_radii(planted):
    full, hurried = (
        iv.certify(*planted, method="jmi", k=3, witnesses=False, effort=effort) for effort in (1, 3e-4)
    )
    assert all(a >= b for a, b in zip(full.safe_up_to, hurried.safe_up_to, strict=True))
    assert sum(full.safe_up_to) > sum(hurried.safe_up_to)
    assert "cut short" in hurried.notes[0]


@pytest.mark.parametrize(
    "options",
    [{"method": m} for m in ("cmi", "nmifs", "mifs-u", "fisher")]
    + [{"bins": "mdl"}, {"bins": "uniform"}, {"balance": True}, {"robust": True}],
)
def test_without_a_proof_the_attack_waits_to_be_asked_for(flows, options):
    options = {"method": "jmi", "k": 2} | options
    proof = iv.certify(*flows, **options)
    assert proof.safe_up_to == proof.evicted_by == [None, None]
    assert proof.notes[0].startswith("Nothing is proved") and "witnesses=True" in proof.notes[1]
    assert any(iv.certify(*flows, witnesses=True, **options).evicted_by)


def test_a_certificate_names_the_selection_that_it_covers(planted, run, flows_file):
    with pytest.raises(iv.InputError, match="needs a method"):
        iv.certify(*planted)
    status, _, err = run("certify", flows_file)
    assert status == 2 and "--method jmi" in err
    proof = iv.certify(*planted, method="mim", bins=5, witnesses=False)
    assert "select(method='mim', k=8, bins=5)" in str(proof)
    status, out, err = run("certify", flows_file, "--method", "residual", "--budget", 1)
    assert status == 1 and "residual has no proof" in out + err and "covered" not in out


def test_budget_whole_set_and_forced_columns(planted):
    proof = iv.certify(*planted, method="mim", k=4, bins=5, include=[0])
    assert (proof.safe_up_to[0], proof.evicted_by[0]) == (600, None)
    assert proof.whole_set == (proof.safe_up_to[3], proof.evicted_by[3])
    assert (proof.status(proof.safe_up_to[1])[1], proof.status(proof.evicted_by[3])[3]) == ("safe", "broken")
    assert proof.status(proof.safe_up_to[2] + 1)[2] == "undecided"
    with pytest.raises(iv.InputError, match="no witness"):
        proof.witness(0)


def test_a_flood_from_one_source_cannot_take_over(planted):
    X, y = planted
    hosts = np.arange(600) % 60
    flood = iv.attack(X, y, ratio=5, method="jmi", k=3)
    poisoned = np.vstack([X, flood.X]), np.append(y, flood.y)
    assert 5 not in iv.select(*poisoned, method="jmi", k=3).indices
    capped = iv.select(*poisoned, method="jmi", k=3, groups=np.append(hosts, [99] * 3000))
    assert capped.indices[:2] == [5, 2]
    assert capped.notes == ("No source weighs more than 16 rows.",)


def test_certificates_in_sources_hold_however_many_rows_they_send(planted):
    X, y = (
        pd.DataFrame(planted[0]).add_prefix("c").assign(host=[f"h{row % 150}" for row in range(600)]),
        pd.Series(planted[1]),
    )
    options = {"method": "mim", "k": 3, "bins": 5, "groups": "host"}
    proof = iv.certify(X, y, **options)
    assert (proof.unit, proof.selection.set_aside) == ("sources", (("host", "names the sources"),))
    safe, evicted, poison = proof.safe_up_to[1], proof.evicted_by[1], proof.witness(2)
    assert 0 < safe < evicted == poison.X["host"].nunique() == len(set(poison.groups))
    assert 2 not in replayed(poison, X, y, **options)
    flood = pd.concat([poison.X] * 30).assign(
        host=lambda rows: [f"new{row % safe}" for row in range(len(rows))]
    )
    assert 2 in iv.select(pd.concat([X, flood]), pd.concat([y, *[poison.y] * 30]), **options).indices


@pytest.mark.parametrize("strays", [1, 5, 20])
@pytest.mark.parametrize("hosts", [1, 3])
def test_stray_sources_do_not_set_the_cap(planted, hosts, strays):
    groups = np.where(np.arange(600) < strays, 100 + np.arange(600), np.arange(600) % hosts)
    assert iv.select(*planted, method="jmi", k=3, groups=groups).notes == (
        f"No source weighs more than {1024 if hosts == 1 else 256:,} rows.",
    )


def test_two_unequal_sources_need_a_cap(planted):
    with pytest.raises(iv.InputError, match="only two sources"):
        iv.select(*planted, method="jmi", groups=np.arange(600) < 50)


def test_weights_are_covered_in_the_users_units_or_not_at_all(planted):
    def certified(**options):
        return iv.certify(*planted, method="mim", k=1, bins=5, witnesses=False, **options)

    whole, equal = certified(sample_weight=1 + np.arange(600) % 2), certified(sample_weight=[0.01] * 600)
    assert whole.safe_up_to[0] > 0 and "An added row has a weight of 1." in whole.assumes
    assert (
        equal.safe_up_to == certified().safe_up_to
        and "An added row has the weight of the others." in equal.assumes
    )
    assert certified(sample_weight=np.linspace(0.5, 2, 600)).safe_up_to == [None]
    assert certified(sample_weight=1 + np.arange(600) % 2, groups=np.arange(600) % 150).safe_up_to == [None]


def test_merged_rows_with_sources_have_no_proof(flows_file):
    proof = iv.certify(iv.read(flows_file, dedupe=True), method="jmi", k=1, groups="window", witnesses=False)
    assert proof.safe_up_to == [None] and "groups or dedupe" in proof.notes[0]


def test_too_few_sources_are_named(planted):
    assert (
        "too few sources (5)"
        in iv.certify(*planted, method="jmi", k=2, groups=np.arange(600) % 5, witnesses=False).notes[-1]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"threat": "flip"}, "Unknown threat"),
        ({"budget": -1}, "budget must"),
        ({"cap": 5}, "needs groups"),
        ({"groups": [1]}, "600 rows"),
    ],
)
def test_bad_requests_name_the_cause(planted, options, cause):
    with pytest.raises(iv.InputError, match=cause):
        iv.certify(*planted, method="jmi", **options)


@pytest.mark.parametrize("threat", ["add", "change"])
def test_the_command_exports_a_witness_that_replays(run, flows_file, threat):
    output, options = flows_file.with_name("witness.csv"), ["-k", 3, "--method", "mim", "--json"]
    status, out, _ = run(
        "certify",
        flows_file,
        *options,
        "--threat",
        threat,
        "--budget",
        2,
        "--witness",
        "rate",
        "--output",
        output,
    )
    result = json.loads(out)
    assert (status, result["threat"]) == (0, threat)
    assert "trained detector" in result["assumes"][-1]
    assert [
        (feature["status"], feature["safe_up_to"] < feature["evicted_by"]) for feature in result["features"]
    ] == [("safe", True)] * 3
    again = json.loads(run("select", *[flows_file] * (threat == "add"), output, *options)[1])
    assert "rate" not in [feature["name"] for feature in again["features"]]
