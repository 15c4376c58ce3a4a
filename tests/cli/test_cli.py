import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import ironsieve as iv


@pytest.fixture
def letters(planted, tmp_path):
    X, y = planted
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    frame.insert(1, "label", ["ok" if label else "Bad" for label in y])
    frame.to_csv(tmp_path / "flows.csv", index=False)
    return tmp_path / "flows.csv"


def test_json_is_the_functions_result(run, letters, planted):
    status, out, err = run(
        "select", letters, "-k", 0.3, "--method", "mifs", "--option", "beta=1", "--drop", "a", "--json"
    )
    result, expected = json.loads(out), iv.select(*planted, method="mifs", beta=1, k=2)
    assert (status, result["method"], result["rows"], result["label"]) == (0, "mifs", 600, "label")
    assert [(f["name"], f["index"], f["file_column"]) for f in result["features"]] == [
        ("f", 4, 6),
        ("c", 1, 3),
    ]
    assert [f["score"] for f in result["features"]] == pytest.approx(expected.scores)
    assert result["set_aside"] == [{"name": "a", "reason": "dropped on request"}]
    assert err == "Set aside: a (dropped on request).\n"


def test_positions_count_the_files_columns(run, letters):
    assert (
        json.loads(run("select", letters, "-k", 1, "--include", 2, "--json")[1])["features"][0]["name"] == "b"
    )


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet"])
def test_output_holds_the_picks_and_the_raw_label(run, letters, name):
    assert run("select", letters, "-k", 2, "--benign", "ok", "--output", letters.with_name(name))[0] == 0
    assert iv.read(letters.with_name(name)).source == iv.read(letters).source.select(["label", "c", "f"])
    assert len(list(letters.parent.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-k", 99], "k must be"),
        (["--method", "x"], "Unknown method"),
        (["--nope"], "No such option"),
        (["--option", "beta"], "NAME=VALUE"),
        (["--option", "k=3"], "no option 'k'"),
        (["--output", "x.exe"], "must end in"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, letters, arguments, cause):
    status, out, err = run("select", letters, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_an_input_is_never_replaced(run, letters):
    before = letters.read_bytes()
    letters.with_name("link.csv").symlink_to(letters)
    assert run("select", letters, "--output", letters.with_name("link.csv"))[0] == 2
    assert letters.read_bytes() == before


def test_control_codes_do_not_reach_the_terminal(run, letters):
    letters.write_text(letters.read_text().replace("f", "\x1b[2J[red]\u202ef", 1), "utf-8")
    assert r"\x1b[2J[red]\u202ef" in run("select", letters)[1]


def test_demo(run):
    status, out, _ = run("demo")
    assert status == 0
    assert float(re.search(r"makes ([\d.]+) times as many mistakes", out)[1]) > 1.3
    defended, undefended = re.search(r"(\d+) of the 8 stay, where selecting again kept (\d+)", out).groups()
    assert int(defended) > int(undefended)


def test_the_headline_command(run, shared):
    out = run("select", shared / "data/ids/KDDTrain.zip", "--benign", "normal")[1].splitlines()
    assert out[0].startswith("NSL-KDD, 125,973 rows, 41 features, 2 classes")
    assert out[2].split()[1] == "src_bytes" and "with all columns" in out[-1]


@pytest.mark.parametrize(
    ("command", "unwanted"), [("--help", "numba numpy"), ("select", "pandas sklearn matplotlib")]
)
def test_heavy_imports_stay_off_the_quick_paths(letters, command, unwanted):
    script = "import sys; from ironsieve.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, command, letters], capture_output=True, text=True, check=True
    )
    assert not set(unwanted.split()) & set(done.stdout.splitlines()[-1].split())


def test_the_output_never_replaces_the_trusted_rows(run, letters, tmp_path):
    (trusted := tmp_path / "trusted.csv").write_bytes(letters.read_bytes())
    assert run("select", letters, "--trusted", trusted, "--output", trusted)[0] == 2
    assert trusted.read_bytes() == letters.read_bytes()
