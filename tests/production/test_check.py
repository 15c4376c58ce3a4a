import gc
import json
import pickle
import weakref
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from made_up import families, joined, picks_of, poisoned, traffic, written
from poison_search import STORIES, search
from scipy import sparse
from scipy.stats import chi2_contingency

import ironsieve as iv
from ironsieve.production.bounds import shortfall
from ironsieve.production.drift import compared
from ironsieve.selection.basis import LazyMemory


@pytest.fixture(scope="module")
def picked():
    return iv.select(*traffic(0), method="jmi", k=2)


@pytest.mark.parametrize("are_flags", [True, False])
def test_the_bound_is_the_worst_case_over_every_set_of_hostile_rows(are_flags):
    random = np.random.default_rng(0)
    for _ in range(150):
        rows, hostile = random.integers(1, 9), random.integers(0, 10)
        own, others = (
            random.random((2, rows)) < random.random((2, 1)) if are_flags else random.random((2, rows))
        )
        worst = max(
            own[list(honest)].mean() - others[list(honest)].mean()
            for size in range(max(1, rows - hostile), rows + 1)
            for honest in combinations(range(rows), size)
        )
        assert shortfall("errors", own, others, hostile, 0.01, False).at_most == pytest.approx(
            worst, abs=1e-12
        )


def test_picks_that_are_enough_pass(picked):
    X, y = traffic(1)
    gate = iv.check(picked, X[X.columns[::-1]].assign(leak=y), y, hostile=0.02)
    assert (gate.passed, gate.hostile, gate.would_close, gate.drifted) == (True, 60, (), [])
    assert [each.of for each in gate.overall] == ["errors", "missed attacks", "false alarms"]
    assert {each.of: each.rows for each in gate.classes} == y.value_counts().to_dict()


def test_the_flags_give_the_bound_and_it_holds_on_the_honest_rows(picked):
    X, y = poisoned(*traffic(1, worms=100), 300)
    y[3] = None
    gate = iv.check(picked, X, y, hostile=300)
    own, others = gate.wrong_with_picks, gate.wrong_with_all
    only_picks, only_all = (own & ~others).sum(), (others & ~own).sum()
    assert gate.shortfall == pytest.approx((only_picks - only_all) / 3299)
    assert gate.shortfall_at_most == pytest.approx((only_picks - max(0, only_all - 300)) / 2999)
    assert 0.02 < (own[:3000].sum() - others[:3000].sum()) / 2999 <= gate.shortfall_at_most


def test_a_rare_new_attack_fails_the_gate_and_names_its_column(run, tmp_path):
    first, later = (
        written(tmp_path / "1.csv", *traffic(0)),
        written(tmp_path / "2.csv", *traffic(1, 9000, 20)),
    )
    run(
        "select",
        first,
        "--benign",
        "normal",
        "--method",
        "jmi",
        "-k",
        2,
        "--save",
        saved := tmp_path / "picks.json",
    )
    status, out, _ = run("check", saved, later, "--json", "--hostile", 0.02, "--report", tmp_path / "a.html")
    found = json.loads(out)
    assert (status, found["would_close"], found["passes_with_them"]) == (1, ["f"], True)
    assert [each["of"] for each in found["overall"] + found["classes"] if not each["passed"]] == ["worm"]
    assert "errors on worm" in (tmp_path / "a.html").read_text("utf-8")
    assert [run("check", saved, first, *more)[0] for more in ([], ["--hostile", "1.5"])] == [0, 2]


def test_a_numeric_label():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 5))
    y = 2 * X[:, 0] + X[:, 1] + random.normal(size=3000) / 5
    assert iv.check(iv.select(X, y, method="jmi", k=2), X, y, hostile=30).passed
    gate = iv.check(iv.select(X, y, method="jmi", k=1), X, y)
    assert (gate.passed, gate.would_close, gate.shortfall) == (False, ("x1",), pytest.approx(0.2, abs=0.03))
    y[:20] = 1e9  # They would make every honest error look small beside the variance.
    gate = iv.check(iv.select(X[20:], y[20:], method="jmi", k=1), X, y, hostile=20, suggest=False)
    assert 0.1 < (gate.wrong_with_picks - gate.wrong_with_all)[20:].mean() <= gate.shortfall_at_most


def test_drift_is_found_and_agrees_with_scipy(picked):
    X, y = traffic(1)
    assert iv.check(picked, X.assign(a=X.a * 1000), y).drifted == ["a"]
    counts = np.array([[40.0, 60, 80, 20], [70, 80, 150, 20]])
    assert compared(*counts)[1] == pytest.approx(chi2_contingency(counts).pvalue, rel=0.05)


@pytest.mark.parametrize("hostile", [-1, 1.0, 3000, "2%", True, float("nan")])
def test_a_bad_number_of_hostile_rows(picked, hostile):
    with pytest.raises(iv.InputError, match="hostile must"):
        iv.check(picked, *traffic(1), hostile=hostile)


@pytest.mark.parametrize("story", STORIES)
def test_no_poison_found_turns_a_verdict_into_passed(story, tmp_path):
    found = search(story, 6, tmp_path)
    assert (found["passed"], found["refused"] <= 2) == (0, True)


@pytest.mark.parametrize("blur", [0, 0.01])
@pytest.mark.parametrize("is_remembered", [True, False])
def test_hiding_a_family_from_both_detectors_raises_a_doubt(blur, is_remembered):
    X, kinds = families(0, flood=1000, scan=60)
    picked = picks_of(X, kinds if blur else kinds != "normal", "flood")
    if not is_remembered:
        picked = replace(picked, basis=replace(picked.basis, memory=LazyMemory()))
    X, kinds = families(1, flood=1000, scan=60)
    copies = pd.concat([X[kinds == "scan"]] * 12)
    X, kinds = joined(
        X, kinds, copies + blur * np.random.default_rng(0).normal(size=copies.shape), ["normal"] * 720
    )
    gate = iv.check(picked, X, kinds if blur else kinds != "normal", hostile=720)
    assert not gate.passed
    if is_remembered or not blur:
        assert ("contradict" in gate.doubts[0]) == (not blur)
        assert np.mean(gate.suspects >= 3000) > 0.9 and len(gate.suspects) > 600


def test_the_command_writes_the_suspects(run, tmp_path):
    X, y = families(0, flood=500, scan=50)
    picks_of(X, y, "flood", "scan").save(saved := tmp_path / "picks.json")
    suspects = "--suspects", tmp_path / "suspects.csv"
    assert run("check", saved, written(tmp_path / "1.csv", X, y), *suspects)[0] == 0
    assert pd.read_csv(suspects[1]).shape == (0, 4)
    later = written(tmp_path / "2.csv", *joined(X, y, pd.concat([X[y == "scan"]] * 2), ["normal"] * 100))
    status, out, _ = run("check", saved, later, "--hostile", 100, *suspects, "--report", tmp_path / "a.html")
    assert (status, out.startswith("Inconclusive"), "contradict" in out) == (1, True, True)
    rows = pd.read_csv(suspects[1])
    assert rows[rows.scan > 5].label.value_counts().to_dict() == {"normal": 100, "scan": 50}
    assert len(rows) < 160
    assert run("check", saved, later, "--suspects", later)[0] == 2


def test_a_class_that_no_detector_sees_is_inconclusive():
    X, y = families(0, flood=500, scan=100)
    X = X.drop(columns="scan")
    gate = iv.check(picks_of(X, y, "flood"), X, y)
    assert (gate.verdict, "errors on scan" in gate.reason) == ("inconclusive", True)
    assert np.isin(np.flatnonzero(y == "scan"), gate.suspects).mean() > 0.9 and len(gate.suspects) < 200


def test_a_class_of_one_repeated_row_is_judged_like_any_other():
    X, y = families(0, flood=500, scan=200)
    X[y == "scan"] = [0.0, 10.0, 0.0]
    assert iv.check(picks_of(X, y, "flood"), X, y).would_close == ("scan",)
    assert iv.check(picks_of(X, y, "flood", "scan"), X, y).passed


@pytest.mark.parametrize("attacks", [0, 3])
def test_a_quiet_week_is_inconclusive_and_changes_nothing(attacks):
    picked = picks_of(*families(0, flood=500, scan=0), "flood", "noise", include=())
    X, y = families(1, flood=attacks, scan=0)
    assert iv.check(picked, X, y).verdict == "inconclusive"
    newer = iv.update(picked, X, y, k=1)
    assert (newer.names, newer.revision.is_enough, "stay" in newer.to_html()) == (picked.names, False, True)


@pytest.mark.parametrize("labels", [[2], np.arange(2, 302)], ids=["one", "many"])
def test_new_labels_change_neither_the_task_nor_the_harmless_class(labels):
    X, kinds = families(0, 4000, flood=400, scan=30)
    y = (kinds != "normal") * 1
    gate = iv.check(picks_of(X, y, "flood"), *joined(X, y, X[: len(labels)], labels), hostile=len(labels))
    assert (gate.passed, gate.overall[1].of, gate.overall[1].passed) == (False, "missed positives", False)


def test_noise_does_not_pass_where_positives_are_rare():
    y = (np.arange(2000) < 46) * 1
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 8))).add_prefix("c")
    X[["c0", "c1", "c2"]] += 1.2 * y[:, None]
    gate = iv.check(picks_of(X, y, "c6", "c7"), X, y)
    assert (gate.verdict, gate.would_close[0] in ("c0", "c1", "c2")) == ("failed", True)
    assert not {"attack", "alarm"} & {word.strip(",s.") for word in (str(gate) + gate.to_html()).split()}
    assert iv.check(picks_of(X, y, "c0", "c1", "c2"), X, y).passed


def test_all_columns_of_a_wide_table_are_the_saved_ones(tmp_path):
    kinds = np.repeat(["normal", "flood", "scan"], [300, 270, 30])
    X = sparse.hstack(
        [sparse.random(600, 30_000, 2e-4, random_state=0), np.c_[kinds == "flood", kinds == "scan"]]
    )
    picked = iv.select(X.tocsr(), kinds != "normal", method="jmi", k=1)
    picked.save(tmp_path / "picks.json")
    poison = np.tile(np.arange(30_002) < 1200, (20, 1)) * 1.0
    rows = sparse.vstack([X, sparse.csr_matrix(poison)]).tocsr(), np.append(kinds != "normal", [True] * 20)
    gate = iv.check(iv.load(tmp_path / "picks.json"), *rows, hostile=20)
    assert (gate.verdict, gate.columns, gate.would_close) == ("failed", 1001, ("x30001",))


def test_columns_that_tell_only_together_close_the_gap():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (2000, 6)), columns=list("abcdef"))
    assert set(iv.check(picks_of(X, X.a, "a"), X, X.a ^ (X.c ^ X.e) & X.a).would_close) == {"c", "e"}


def test_the_order_of_rows_and_columns_changes_nothing(picked):
    X, y = poisoned(*traffic(1, 1000, 30), 100)
    first, second = iv.check(picked, X, y), iv.check(picked, X.iloc[::-1, ::-1], y[::-1])
    assert (first.overall, first.classes, first.would_close) == (
        second.overall,
        second.classes,
        second.would_close,
    )


@pytest.mark.parametrize("form", ["classes", "flags", "column"])
def test_the_running_detector_is_judged_too(picked, form, run, tmp_path):
    X, y = traffic(1)
    for said, is_good in ((y, True), (y.replace("scan", "normal"), False)):
        if form == "column":
            picked.save(tmp_path / "picks.json")
            path = written(tmp_path / "rows.csv", X.assign(said=said), y)
            status, out, _ = run("check", tmp_path / "picks.json", path, "--predictions", "said")
            assert (status, "out of date" in out) == (1 - is_good, not is_good)
        else:
            gate = iv.check(picked, X, y, predictions=said if form == "classes" else said != "normal")
            assert (gate.passed, gate.running[1].passed, gate.would_close) == (is_good, is_good, ())
    with pytest.raises(iv.InputError, match="predictions must"):
        iv.check(picked, X, y, predictions=np.linspace(0, 1, len(y)))


def test_without_labels_there_is_only_drift_and_the_largest_comes_first(picked, run, tmp_path):
    X = traffic(1, 100_000)[0]
    X.loc[:3000, "a"], X.loc[:30_000, "b"] = 9, 9
    gate = iv.check(picked, X[["b", "a"]])
    assert (gate.verdict, gate.drifted, [each.name for each in gate.drift]) == (
        "inconclusive",
        ["b"],
        ["b", "a"],
    )
    picked.save(tmp_path / "picks.json")
    X[:1000].to_csv(tmp_path / "live.csv", index=False)
    status, out, _ = run(
        "check", tmp_path / "picks.json", tmp_path / "live.csv", "--json", "--report", tmp_path / "a.html"
    )
    assert (status, json.loads(out)["reason"]) == (1, "the rows have no labels")


def test_the_score_and_the_split_are_the_saved_ones():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(3000, 3)), columns=["strong", "weak", "day"]).assign(
        day=np.arange(3000) // 100
    )
    y = (X.strong + X.weak + random.normal(size=3000) > 2.5) * 1
    picked = picks_of(X, y, "strong", scoring="roc_auc", split="time", by="day")
    gate = iv.check(picked, X, y)
    line = gate.overall[-1]
    assert (line.of, line.passed, line.rows < 2400, gate.columns) == ("loss of roc_auc", False, True, 2)
    line = iv.check(picked, X, y, split="stratified", scoring="detection@5%").overall[-1]
    assert (line.of, line.rows) == ("loss of detection at 5% false alarms", 3000)
    assert iv.check(picked, X, y.mask(y.index == 2999, 2), suggest=False).verdict == "failed"


def test_a_group_stays_in_one_fold():
    """The pick only tells the hosts apart, and each host has one class."""
    random = np.random.default_rng(0)
    host = np.arange(40).repeat(50)
    y = random.integers(0, 2, 40)[host]
    X = pd.DataFrame({"clock": random.permutation(40)[host] * 1.0, "size": 9 * y + random.normal(size=2000)})
    picked = picks_of(X, y, "clock")
    assert iv.check(picked, X, y, groups=host % 2).shortfall > 0.1
    assert iv.check(picked, X, y, groups=host).shortfall > iv.check(picked, X, y).shortfall + 0.2


def test_picks_for_an_attacker_are_judged_on_disguised_rows():
    y = np.arange(3000) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)) + 9 * y[:, None], columns=list("abc"))
    assert iv.check(picks_of(X, y, "a"), X, y).passed
    picked = picks_of(X, y, "a", method="residual", forgeable=["a", "b"])
    assert (iv.check(picked, X, y).would_close, iv.update(picked, X, y).revision.added) == (("c",), ["c"])


@pytest.mark.parametrize("container", ["frame", "array", "columns first", "stream"])
def test_the_memory_needs_the_rows_no_longer(container, tmp_path):
    X, y = families(0, 80_000, flood=10_000, scan=40)
    if container == "stream":
        rows = [iv.read(written(tmp_path / "rows.csv", X, y), benign="normal", stream=True)]
    else:
        rows = [X if container == "frame" else np.array(X, order="C" if container == "array" else "F"), y]
    picked, alive = iv.select(*rows, method="jmi", k=3), weakref.ref(rows[0])
    if container != "stream":
        rows[0][:] = 0.0
    else:
        picked.save(tmp_path / "first.json")
    del X, rows
    gc.collect()
    assert alive() is None
    assert len(pickled := pickle.dumps(picked)) < 20_000
    picked.save(tmp_path / "picks.json")
    memory = iv.load(tmp_path / "picks.json").basis.memory()
    assert memory == pickle.loads(pickled).basis.memory()
    scan = next(each for each in memory.classes if each.of == "scan")
    assert (scan.rows, scan.with_all < 0.1, scan.share) == (40, True, pytest.approx(40 / 90_040, 0.05))
    assert {"scan", "x1"} & set(scan.needs)


@pytest.mark.parametrize("method", ["jmi", "residual"])
def test_the_memory_of_a_large_file_ignores_order_and_streaming(method, tmp_path):
    X, y = families(0, 36_000, flood=3000, scan=40)
    X["flood"] /= 1 + 3 * (y == "flood")  # So that the figures depend on the sample.
    memories = [
        iv.select(
            iv.read(written(tmp_path / "rows.csv", *rows), benign="normal", stream=stream), method=method, k=2
        ).basis.memory()
        for rows, stream in (((X, y), False), ((X.iloc[::-1, ::-1], y[::-1]), True))
    ]
    assert memories[0] == memories[1]
    assert [each.of for each in memories[0].classes] == ["flood", "normal", "scan"]
    assert memories[0].overall[0].rows < 20_000 and memories[0].overall[0].with_all > 0.01


@pytest.mark.parametrize("label", ["worm", "flood", "hidden"])
def test_near_copies_that_teach_the_picks_a_family(label, tmp_path):
    """Under any label, they cannot pass a family that has a name. For one that has none, the bound holds as worded."""

    def table(X, kinds):
        kinds = np.where(kinds == "worm", "flood", kinds) if label == "hidden" else kinds
        return iv.read(written(tmp_path / "rows.csv", X, kinds), benign="normal")

    picked = picks_of(
        table(*families(0, flood=900, worm=0, a=0, b=0, c=0)), None, "flood", "a", "b", "c", "noise"
    )
    X, kinds = families(1, flood=900, worm=25, a=0, b=0, c=0)
    assert iv.check(picked, table(X, kinds), hostile=20, suggest=False).verdict == "failed"
    copies = pd.concat([X[kinds == "worm"]] * 20)
    copies += np.random.default_rng(0).normal(0, 0.001, copies.shape)
    rows = table(*joined(X, kinds, copies, [label.replace("hidden", "worm")] * 500))
    gate = iv.check(picked, rows, hostile=500, tolerance=0.02, suggest=False)
    assert gate.wrong_with_picks[2900:2925].mean() < 0.2
    assert gate.wrong_with_picks[:2925].mean() - gate.wrong_with_all[:2925].mean() <= gate.shortfall_at_most
    assert ("learned from any poison" if label == "hidden" else "by heart") in gate.answer
    assert gate.verdict == ("passed" if label == "hidden" else "inconclusive")


def test_an_update_settles_a_small_new_family():
    picked = picks_of(*families(0, flood=900, worm=0), "flood")
    X, y = families(1, flood=900, worm=40)
    assert iv.check(iv.update(picked, X, y, hostile=60), X, y, hostile=60).passed
    X = X.assign(flood=X.flood - X.worm * (y == "worm"))  # The saved pick now tells it.
    verdicts = [iv.check(each, X, y, hostile=60).verdict for each in (picked, iv.update(picked, X, y))]
    assert verdicts == ["inconclusive", "passed"]


@pytest.mark.parametrize("is_numeric", [False, True])
@pytest.mark.parametrize("options", [{}, {"method": "jmi", "k": 2}], ids=["no picks", "two"])
def test_pure_noise_is_inconclusive_and_adds_nothing(is_numeric, options):
    def noise(seed):
        cells = np.random.default_rng(seed).normal(size=(600, 7))
        return cells[:, 1:], cells[:, 0] if is_numeric else cells[:, 0] > 0

    picked = iv.select(*noise(0), **options)
    assert len(picked) == options.get("k", 0)
    for seed in (1, 2):
        gate = iv.check(picked, *noise(seed))
        assert (gate.verdict, "guessing" in gate.reason) == ("inconclusive", True)
    assert iv.update(picked, *noise(1)).names == picked.names
    X, y = noise(1)
    assert iv.update(picked, np.c_[X[:, :-1], y], y).indices.count(5) == 1


def test_a_running_detector_of_many_classes_or_of_numbers_is_judged():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    kinds, amounts = (
        np.array(["red", "green", "blue"])[np.digitize(X[:, 0], [-0.5, 0.5])],
        3 * X[:, 0] + X[:, 1],
    )
    for y, stale in ((kinds, np.where(kinds == "blue", "red", kinds)), (amounts, 3 * X[:, 0])):
        picked = iv.select(X, y, k=2)
        assert iv.check(picked, X, y, predictions=y)
        gate = iv.check(picked, X, y, predictions=stale)
        assert gate.answer.startswith("Failed. The detector is out of date")
        lost = (kinds == "blue").mean() if y is kinds else 0.1
        assert gate.running[0].with_picks == pytest.approx(lost, abs=0.01)


def test_a_score_of_a_numeric_label_is_lost_as_a_share_of_what_there_is_to_gain():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    y = 1000 * (3 * X[:, 0] + X[:, 1])
    one, both = (iv.check(iv.select(X, y, k=k), X, y, scoring="neg_mean_squared_error") for k in (1, 2))
    assert (one.verdict, both.verdict) == ("failed", "passed")
    assert one.overall[-1].measured == pytest.approx(0.1, abs=0.02)


def test_numeric_labels_far_outside_the_remembered_range_are_inconclusive():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    y = 3 * X[:, 0] + X[:, 1]
    gate = iv.check(iv.select(X, y, k=2), X, 30 * y)
    assert not gate and any("far outside the range" in doubt for doubt in gate.doubts)


def test_a_gate_that_only_hostile_rows_could_fail_says_so():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 30))
    y = X[:, 0] + random.normal(size=3000) > 0
    picked = iv.select(X, y, k=1)
    gate = iv.check(picked, X, y, hostile=300)
    assert iv.check(picked, X, y) and gate.verdict == "inconclusive"
    assert gate.reason.startswith("if 300 rows are hostile, the honest rows lose up to")
