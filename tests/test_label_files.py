"""Every command that reads labelled rows can take their labels from another file."""

import numpy as np
import pytest

from ironsieve.cli import main


def run(capsys, line):
    try:
        main(line.split())
    except SystemExit as end:
        assert not end.code, capsys.readouterr().err
    return [line[:70] for line in capsys.readouterr().out.splitlines()]  # Times stand further right.


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("check picks.json {}", "--label-file"),
        ("update picks.json {}", "--label-file"),
        ("select train.csv -k 2 --trusted {}", "--trusted-label-file"),
        ("validate train.csv -k 1 --method mim --test {}", "--test-label-file"),
    ],
)
def test_labels_in_a_file_of_their_own_give_the_same_answer(command, option, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    X = random.normal(y[:, None] * [9, 1, 0]).round(2)
    np.savetxt("whole.csv", np.column_stack([X, y]), "%g", ",", header="a,b,c,class", comments="")
    np.savetxt("train.csv", np.column_stack([X + 0.001, y]), "%g", ",", header="a,b,c,class", comments="")
    np.savetxt("rows.csv", X, "%g", ",", header="a,b,c", comments="")
    np.savetxt("labels.txt", y, "%d")
    run(capsys, "select train.csv -k 2 --save picks.json")
    assert run(capsys, command.format(f"rows.csv {option} labels.txt")) == run(
        capsys, command.format("whole.csv")
    )
