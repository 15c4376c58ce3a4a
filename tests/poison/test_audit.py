import json
import multiprocessing
import os
import re
import shutil
import subprocess
import time
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.parallel import processes as parallel
from ironsieve.poison.audit import paper

HOSTILE = {"size": "<script>document.title='ran'</script>", "rate": "$x^$ & {{ 1 }}"}
DESIGN = {"methods": ["mim", "jmi"], "ratios": [0.02, 0.5], "repeats": 3, "bootstraps": 5, "k": 3}
DESIGN["attacks"] = ["lasso", "scramble"]
BRIEF = {"methods": "mim", "attacks": "flip", "ratios": 0.1, "repeats": 2, "bootstraps": 3, "certify": False}


@pytest.fixture(scope="module")
def study(flows):
    return iv.audit(flows[0].rename(columns=HOSTILE), flows[1], **DESIGN)


def test_controls_stand_beside_every_attack(study):
    frame = study.to_frame()
    assert len(frame) == 2 * (1 + 6 * 2)
    assert set(frame[frame.control].attack) == {"flip", "noise", "unoptimised", "clean"}
    for measure in ("similarity_jaccard", "consistency_kuncheva", "consistency_nogueira", "accuracy_after"):
        assert frame[measure].between(frame[f"{measure}_low"] - 1e-12, frame[f"{measure}_high"] + 1e-12).all()
    assert frame.consistency_nogueira.to_numpy() == pytest.approx(frame.consistency_kuncheva.to_numpy())
    assert json.loads(json.dumps(study.to_dict()))["outcomes"] == frame.to_dict("records")


def test_a_strong_attack_shows_in_every_view(study):
    attacked, honest = (study.outcome("mim", attack, 0.5) for attack in ("scramble", "clean"))
    assert honest.similarity_kuncheva.mean == 1
    assert attacked.similarity_kuncheva.mean < 0
    assert attacked.accuracy_after.mean < attacked.accuracy_before.mean - 0.05
    assert study.verdict[0].startswith("Yes")
    assert "MIM under scramble at 50%" in study.verdict[-2]
    assert study.verdict[-1].startswith("What to do")
    rate = next(feature for feature in study.features if feature.name == HOSTILE["rate"])
    assert (rate.bootstraps, rate.bin_counts, rate.survival["scramble"][1], rate.survival["clean"][1]) == (
        1,
        1,
        0,
        1,
    )


def test_the_first_method_is_certified_and_charted(study):
    assert study.certificate.indices == study.selections[0].indices
    assert f"{study.certificate.safe_up_to[0]} to {study.certificate.evicted_by[0]}" in study.to_html()


def test_transfer_to_the_same_method_is_the_attack_itself(study):
    cells = {(cell.made_against, cell.applied_to): cell.similarity_kuncheva for cell in study.transfer}
    assert len(cells) == 6
    assert cells["jmi (scramble)", "jmi"] == study.outcome("jmi", "scramble", 0.02).similarity_kuncheva.mean


def test_a_harmless_attack_gets_a_verdict_that_claims_no_proof(planted):
    study = iv.audit(*planted, methods="mim", attacks="scramble", ratios=0.002, k=3, repeats=2, bootstraps=3)
    assert "no proof" in study.verdict[0]


def test_processes_change_nothing(study, flows, monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_TO_START", 1e-9)
    assert iv.audit(flows[0].rename(columns=HOSTILE), flows[1], **DESIGN, jobs=2) == study


def test_other_processes_take_tasks_and_pass_errors_on(monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_TO_START", 1e-9)

    def slow_process_number():
        time.sleep(0.2)
        return os.getpid()

    with parallel.processes(1, 2) as run_all:
        workers = run_all([slow_process_number] * 2, None)
        assert os.getpid() in workers and len(set(workers)) == 2
        with pytest.raises(ZeroDivisionError):
            run_all([slow_process_number, lambda: 1 / 0], None)


@pytest.mark.filterwarnings("ignore:Loky")
def test_a_process_that_may_have_no_children_does_the_work_alone(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with parallel.processes(100, 2) as run_all:
        assert run_all([os.getpid] * 3, None) == [os.getpid()] * 3


@pytest.mark.parametrize(
    ("rare_share", "sample", "rows"), [(0.5, 400, 400), (0.025, 400, 2000), (0.5, None, None)]
)
def test_large_splits_are_sampled_without_losing_a_rare_class(rare_share, sample, rows):
    y = np.arange(4000) < 4000 * rare_share
    X = np.random.default_rng(0).normal(size=(4000, 5)) + 4 * y[:, None]
    study = iv.audit(X, y, k=2, sample=sample, **BRIEF)
    assert study.design == "2 random 80:20 splits" + (
        f", with samples of about {rows:,} training rows" if rows else ""
    )
    assert study.selections[0].rows == 4000
    assert study.outcome("mim").missed_attacks.mean < 0.1


@pytest.mark.parametrize(("width", "picks"), [(20, 6), (500, 20)])
def test_the_default_size_is_bounded_on_a_wide_table(width, picks):
    X = np.random.default_rng(0).normal(size=(60, width))
    assert len(iv.audit(X, X[:, 0] > 0, **BRIEF).selections[0]) == picks


def test_the_page_is_self_contained_and_keeps_names_as_text(study):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        texts.append,
    )
    parser.feed(study.to_html())
    assert not [tag for tag, attributes in tags if tag == "script" or {"src", "href"} & set(attributes)]
    assert set(HOSTILE.values()) <= set(texts)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [380, 1300])
def test_the_page_fits_the_window_in_chromium(study, tmp_path, width):
    study.to_html(tmp_path / "audit.html")
    (tmp_path / "frame.html").write_text(
        f'<iframe src="audit.html" width="{width}" onload="const page = this.contentDocument;'
        "const root = page.documentElement, figures = page.querySelectorAll('figure').length;"
        'document.title = [page.title, root.scrollWidth <= root.clientWidth, figures]"></iframe>'
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync"
    flags += " allow-file-access-from-files dump-dom" + " no-sandbox" * (
        hasattr(os, "geteuid") and os.geteuid() == 0
    )
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    page = subprocess.run(
        [*command, (tmp_path / "frame.html").as_uri()], capture_output=True, text=True, timeout=60
    ).stdout
    title, fits, figures = re.search("<title>(.*)</title>", page)[1].split(",")
    assert (title, fits) == ("Poisoning audit", "true")
    assert int(figures) >= 24


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 7}, "below the 7 usable"),
        ({"repeats": 1}, "repeats must"),
        ({"ratios": []}, "empty"),
        ({"ratios": [0]}, "ratio must"),
        ({"defences": "updat"}, "Did you mean 'update'"),
        ({"split": "group"}, "needs by="),
        ({"by": "window"}, "belongs to split"),
        ({"attacks": "evict"}, "need a target"),
        ({"methods": "mim", "beta": 1}, "option 'beta'"),
    ],
)
def test_bad_audits_name_the_cause(flows, options, cause):
    with pytest.raises(iv.InputError, match=cause):
        iv.audit(*flows, **options)


def test_the_command(run, flows_file):
    report = flows_file.with_name("report.html")
    design = "--methods mifs,fisher --option beta=1 --attacks evict --target rate --ratios 0.3"
    design += " --repeats 2 --bootstraps 3 -k 3"
    status, out, _ = run(
        "audit", flows_file, *design.split(), "--can-set", "rate", "--knowledge", 0.8, "--report", report
    )
    assert status == 0
    assert re.search(r"fisher +flip \(control\) +[+-]\d+\.\d \([ -]\d\.\d\d\)", out)
    assert "knows 80% of the rows, sets only rate" in report.read_text("utf-8")


def test_reproduce_on_any_folder(run, planted, tmp_path):
    np.savetxt(tmp_path / "small.csv", np.column_stack(planted)[:80], delimiter=",")
    assert "small.poison.csv" in run("reproduce", tmp_path, "--as-published")[2]
    outcomes = json.loads(run("reproduce", tmp_path, "--repeats", 3, "--json")[1])["outcomes"]
    assert len(outcomes) == 6 * (1 + 5 * 9)


def test_the_replay_lands_near_the_published_numbers(shared, tmp_path):
    for path in (shared / "data/paper").glob("ionosphere*"):
        shutil.copy(path, tmp_path)
    ours = pd.DataFrame(paper.as_published(tmp_path, 15, 0, 1)).pivot(
        index="ratio", columns="method", values="consistency_jaccard"
    )
    theirs = pd.read_csv(shared / "reference/gupta-2021-results.csv").query(
        "dataset == 'ionosphere' and metric == 'consis_jaccard_adv'"
    )
    for method in ("MIM", "MIFS", "mRMR", "DISR", "Fisher"):
        assert np.abs(ours[method.lower()].to_numpy() - theirs[method].to_numpy()).mean() < 0.07


@pytest.mark.parametrize(("method", "k"), [("jmi", "auto"), ("cfs", None), ("fcbf", None)])
def test_methods_that_find_their_own_size(method, k, planted):
    design = {"ratios": 0.2, "repeats": 2, "bootstraps": 3, "certify": False, "attacks": "scramble"}
    study = iv.audit(*planted, methods=method, k=k, **design)
    assert study.selections[0].indices == iv.select(*planted, method=method, k=k).indices
    assert study.outcome(method, "scramble", 0.2).similarity_jaccard.mean < 0.8
    with pytest.raises(iv.InputError, match="picks nothing"):
        iv.audit(planted[0], sorted(planted[1]), methods="jmi", k="auto", **design)


def test_a_target_is_evicted_and_a_saved_certificate_opens(planted, tmp_path):
    brief = {"methods": "mim", "ratios": 0.3, "repeats": 2, "bootstraps": 3, "k": 3}
    study = iv.audit(*planted, attacks="evict", target=6, **brief)
    assert next(each for each in study.features if each.index == 6).survival["evict"] == [0]
    study.certificate.save(tmp_path / "proved.json")
    assert list(iv.load(tmp_path / "proved.json").certificate.safe_up_to) == study.certificate.safe_up_to


def test_the_command_takes_test_rows_a_sample_and_no_defences(planted, run, tmp_path):
    frame = pd.DataFrame(planted[0]).add_prefix("f").assign(label=planted[1])
    frame[:400].to_csv(tmp_path / "train.csv", index=False)
    frame[400:].to_csv(tmp_path / "test.csv", index=False)
    flags = "--method mim --ratios 0.1 --repeats 2 --bootstraps 3 --no-certify --defences none --sample 160 --json"
    status, out, _ = run("audit", tmp_path / "train.csv", "--test", tmp_path / "test.csv", *flags.split())
    study = json.loads(out)
    assert (status, study["defences"]) == (0, [])
    assert study["design"].endswith("each tested on the test rows, with samples of about 160 training rows")
