"""Under a saved schema, a cell is read from its own text and the schema alone."""

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv

ROWS = 120
Y = np.arange(ROWS) % 2
NOISE = np.random.default_rng(0).normal(size=ROWS).round(2)
COLUMNS = {
    "floats": NOISE + Y,
    "large": 10**12 * (1 + Y),
    "dst_port": 80.0 + Y,
    "proto": np.where(np.arange(ROWS) % 10, (10**12 + Y).astype(str), "0x20"),
    "service": np.where(np.arange(ROWS) % 3, "http", "3.0"),
    "renewal": np.where(Y, "2020-01-02", "2021-03-04"),
}
LABELS = {
    "floats": Y * 1.0,
    "integers": Y,
    "truths": Y == 1,
    "words": np.where(Y, "dos", "normal"),
    "numbers and words": np.where(np.arange(ROWS) == 1, "scan", (Y * 1.0).astype(str)),
}
ODD = ["worm", "Worm", "0.0.", "0.5", "9" * 30, "2020-01-01 12:00", "1,5", "true", "12%", "-"]


def saved_and_read(tmp_path, frame, **reading):
    """Give a function that reads the frame's rows under their own schema, followed by rows of one odd text each."""
    text = frame.to_csv(index=False)
    (path := tmp_path / "t.csv").write_text(text)
    saved = iv.read(path, **reading).schema

    def read(*odd):
        path.write_text(text + "".join(",".join([f'"{each}"'] * frame.shape[1]) + "\n" for each in odd))
        return iv.read(path, like=saved)

    return read


@pytest.mark.parametrize("has_benign", [False, True])
@pytest.mark.parametrize("kind", LABELS)
def test_no_row_changes_another_rows_label(kind, has_benign, tmp_path):
    frame = pd.DataFrame({"size": NOISE, "label": LABELS[kind]})
    read = saved_and_read(tmp_path, frame, benign=str(LABELS[kind][0]) if has_benign else None)
    alone = [read(each).y.tolist() for each in ODD]
    assert all(labels[:ROWS] == read().y.tolist() for labels in alone)
    assert read(*ODD).y.tolist()[ROWS:] == [labels[-1] for labels in alone]


def test_no_row_changes_another_rows_values(tmp_path):
    read = saved_and_read(tmp_path, pd.DataFrame(COLUMNS | {"label": Y}))

    def values(table):
        frame = table.X.slice(0, ROWS).to_pandas()
        return frame.astype({"floats": float, "large": float, "renewal": "M8[us]"}).to_dict("list")

    assert read().names == list(COLUMNS)
    assert all(values(read(each)) == values(read()) for each in ODD)


@pytest.mark.parametrize("as_given", [list, pd.Categorical])
def test_a_word_among_the_labels_of_a_frame_is_one_more_class(as_given):
    saved = iv.select(NOISE[:, None], Y * 1.0, method="jmi", k=1)
    labels = as_given([*map(str, Y[1:]), "worm"])
    assert iv.select(NOISE[:, None], labels, method="jmi", k=1, like=saved).classes == 3


def test_the_task_is_saved(tmp_path):
    iv.select(Y[:, None], NOISE, method="jmi", k=1).save(tmp_path / "picks.json")
    again = iv.select(Y[:, None], Y * 1e9, method="jmi", k=1, like=iv.load(tmp_path / "picks.json"))
    assert again.schema.label.regression
