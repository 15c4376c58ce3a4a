"""Every command that reads labelled rows can take their labels from another file."""

import numpy as np
import pytest

import ironsieve as iv


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("check picks.json {}", "--label-file"),
        ("update picks.json {}", "--label-file"),
        ("select train.csv -k 2 --trusted {}", "--trusted-label-file"),
        ("validate train.csv -k 1 --method mim --test {}", "--test-label-file"),
    ],
)
def test_labels_in_a_file_of_their_own_give_the_same_answer(command, option, run, monkeypatch, tmp_path):
    def shown(line):
        status, out, err = run(*line.split())
        assert not status, err
        return [line[:45] for line in out.splitlines()]  # Times stand further right.

    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    X = random.normal(y[:, None] * [9, 1, 0]).round(2)
    np.savetxt("whole.csv", np.column_stack([X, y]), "%g", ",", header="a,b,c,class", comments="")
    np.savetxt("train.csv", np.column_stack([X + 0.001, y]), "%g", ",", header="a,b,c,class", comments="")
    np.savetxt("rows.csv", X, "%g", ",", header="a,b,c", comments="")
    np.savetxt("labels.txt", y, "%d")
    shown("select train.csv -k 2 --save picks.json")
    assert shown(command.format(f"rows.csv {option} labels.txt")) == shown(command.format("whole.csv"))


@pytest.mark.parametrize(
    ("lines", "labels"),
    [
        ("y n y n", ["y", "n", "y", "n"]),
        ("target decoy target decoy", ["target", "decoy", "target", "decoy"]),
        ("? 1 0 1", [None, 1, 0, 1]),
        ("y 1 0 1 0", [1, 0, 1, 0]),
        ("outcome 1 ? 1 0", [1, None, 1, 0]),
    ],
)
def test_the_first_label_is_told_from_a_header(lines, labels, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n1,2\nNA,NA\n3,4\n5,6\n")
    (tmp_path / "labels.txt").write_text(lines.replace(" ", "\n"))
    assert iv.read(tmp_path / "rows.csv", label_file=tmp_path / "labels.txt").y.tolist() == labels
