"""The whole promise: after any rows of any text within a radius, `select` keeps the feature or refuses the file."""

import csv
import json
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
import pytest

import ironsieve as iv
from ironsieve.poison.certificates.limits import Limits
from ironsieve.schema.schema import Margin, Schema

ROWS = 1600
ODD_CELLS = [
    "",
    "?",
    "n/a",
    "worm",
    "9" * 77,
    "-1e308",
    "inf",
    "80.5",
    "1,5",
    "13/01/2021",
    "01/13/2021",
    "2",
    "true",
]


def clean_table(kind, seed=0):
    """Text cells. `best` tells most and `next` less. Each kind brings a decision that rows could overturn."""
    random = np.random.default_rng(seed)
    y = np.arange(ROWS) * 2 // ROWS
    side = np.where(random.random(ROWS) < 0.98, y, 1 - y)
    best = random.normal(size=ROWS) + 4 * y
    days = pd.Timestamp("2020-12-01") + pd.to_timedelta(31 * (4 * side + random.integers(4, size=ROWS)), "D")
    columns = {
        "floats": {"best": best.round(3)},
        "counts": {"best": (1e6 + 1e4 * best).astype(int)},
        "names": {"best": [f"kind {level}" for level in 2 * random.integers(4, size=ROWS) + side]},
        "ports": {"dst_port": 20 + 7 * (2 * random.integers(12, size=ROWS) + side)},
        "flag": {"local_ip": side},
        "dates": {"best": days.strftime("%Y-%m-%d")},
        "identifier": {
            "best": best.round(3),
            "ticket": np.sort(random.choice(3 * ROWS, ROWS, replace=False)),
        },
        "nearly words": {"best": np.where(np.arange(ROWS) % 800 < 398, "none", best.round(3).astype(str))},
        "numbered classes": {"best": best.round(3)},
    }[kind]
    label = y if kind == "numbered classes" else np.where(y, "attack", "normal")
    others = {"next": (random.normal(size=ROWS) + 0.8 * y).round(2), "noise": random.integers(0, 3, ROWS)}
    return pd.DataFrame(columns | others | {"label": label}).astype(str)


KINDS = [
    "floats",
    "counts",
    "names",
    "ports",
    "flag",
    "dates",
    "identifier",
    "nearly words",
    "numbered classes",
]


def hostile_rows(clean, count, random):
    """Copies of real rows, in which each column is left alone, shuffled, or given odd or ever new cells."""
    rows = clean.iloc[random.integers(len(clean), size=count if random.random() < 0.6 else 1)]
    rows = rows.iloc[np.arange(count) % len(rows)].reset_index(drop=True)
    for name in clean:
        choices = [
            rows[name],
            random.choice(clean[name], count),
            random.choice(ODD_CELLS),
            random.choice(ODD_CELLS, count),
            [f"new{row % random.choice([3, count])}" for row in range(count)],
            random.normal(size=count).astype(str),
        ]
        rows[name] = choices[random.integers(len(choices))]
    return rows


def write(frame, path):
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in frame.to_dict("records")))
    else:
        frame.to_csv(path, sep="\t" if path.suffix == ".tsv" else ",", index=False, quoting=csv.QUOTE_MINIMAL)
    return path


def evictions(clean, poisons, path, reading=None, **options):
    """Certify the first pick, and list the poisons of just that size after which it is not picked."""
    reading, options = reading or {}, {"method": "jmi", **options}
    proof = iv.certify(iv.read(write(clean, path), **reading), k=1, witnesses=False, **options)
    evicting = []
    for poison in poisons(proof.safe_up_to[0]):
        try:
            after = iv.select(iv.read(write(pd.concat([clean, poison]), path), **reading), k=1, **options)
        except iv.InputError:
            continue
        evicting += [poison] * (after.names != proof.names)
    return proof, evicting


@pytest.mark.parametrize(("kind", "variant"), list(product(KINDS, range(3))))
def test_no_rows_within_the_radius_evict_the_pick(kind, variant, tmp_path):
    clean, random = clean_table(kind), np.random.default_rng([KINDS.index(kind), variant])
    reading = [{}, {"benign": clean["label"][0]}, {"dedupe": True}][variant]

    def poisons(radius):
        return (hostile_rows(clean, radius, random) for _ in range(8))

    path = tmp_path / f"flows.{['csv', 'tsv'][(variant + KINDS.index(kind)) % 2]}"
    proof, evicting = evictions(clean, poisons, path, reading)
    assert proof.names[0] not in ("next", "noise", "ticket")
    assert proof.safe_up_to[0] >= (2 if kind == "nearly words" else 15)
    assert evicting == [] and "schema" not in " ".join(proof.assumes)


@pytest.mark.parametrize("kind", KINDS)
def test_under_a_saved_selection_no_rows_within_the_radius_evict_a_pick(kind, tmp_path):
    variant, path = KINDS.index(kind), tmp_path / "flows.csv"
    clean, random = clean_table(kind), np.random.default_rng(variant)
    options = {"method": ["mrmr", "jmi"][variant % 3 == 2], "k": 2}
    reading = {"benign": clean["label"][0]} if variant % 4 < 3 else {}
    iv.select(iv.read(write(clean, path), **reading), **options).save(tmp_path / "picks.json")
    saved = iv.load(tmp_path / "picks.json")

    def picks_with(rows):
        return iv.select(iv.read(write(pd.concat([clean, rows]), path), like=saved), **options).names

    proof = iv.certify(iv.read(path, like=saved), **options)
    assert proof.selection.bins == "frozen" and "like=" in proof.assumes[0] and proof.safe_up_to[0] >= 15
    for name, index, radius in zip(proof.names, proof.indices, proof.safe_up_to, strict=True):
        witness = proof.witness(index).source.to_pandas()
        assert name not in picks_with(witness)
        for rows in (
            [witness[-radius:], *(hostile_rows(clean, radius, random) for _ in range(3))] if radius else ()
        ):
            with suppress(iv.InputError):
                assert name in picks_with(rows)


@pytest.mark.parametrize("kind", ["names", "nearly words"])
def test_json_lines_have_a_radius_only_under_a_saved_schema(kind, tmp_path):
    clean, random, path = clean_table(kind), np.random.default_rng(0), tmp_path / "flows.jsonl"
    table = iv.read(write(clean, path))
    proof = iv.certify(table, method="jmi", k=1, witnesses=False)
    assert proof.safe_up_to == [0] and "--like" in proof.notes[0]

    def poisons(radius):
        return (hostile_rows(clean, radius, random).assign(extra="1") for _ in range(6))

    proof, evicting = evictions(clean, poisons, path, like=iv.select(table, method="jmi", k=1))
    assert proof.safe_up_to[0] >= 15 and evicting == []


@pytest.mark.parametrize("like", [False, True])
def test_a_short_file_among_others_has_no_radius(like, tmp_path):
    clean = clean_table("names")
    long, short = write(clean[:-20], tmp_path / "a.tsv"), write(clean[-20:], tmp_path / "b.tsv")
    reading = {"like": iv.read(long)} if like else {}
    assert iv.certify(iv.read(long, **reading), method="jmi", k=1, witnesses=False).safe_up_to[0] >= 15
    proof = iv.certify(iv.read([long, short], **reading), method="jmi", k=1, witnesses=False)
    assert proof.safe_up_to == [0] and "under 100 lines" in proof.notes[0]


@pytest.mark.parametrize(
    "row", ["{}\t{}\t{}\t{}\n", "{},{},{},{},more\n", "{},{},{},{}\n", "# {} {} {} {}\n"]
)
def test_no_rows_can_outvote_a_plain_header(row, tmp_path):
    clean, path = "size,hops,kind,label\n1,2,NA,ok\n3,4,tcp,bad\n5,6,udp,ok\n", tmp_path / "short.csv"
    path.write_text(clean)
    before = iv.read(path)
    assert "100 lines" not in before.schema.margin.reason
    path.write_text(clean + row.format("size", "hops", "kind", "label") + row.format(7, 8, "a", "label") * 60)
    with suppress(iv.InputError):
        assert iv.read(path, like=before).source.slice(0, 3).to_pydict() == before.source.to_pydict()


def test_that_test_fails_without_the_schemas_margins(tmp_path, monkeypatch):
    clean = clean_table("nearly words")

    def words(radius):
        return [clean[:radius].assign(best="worm")]

    proof, evicting = evictions(clean, words, tmp_path / "flows.csv")
    assert evicting == [] and "the decision that 'best' holds numbers" in proof.notes[0]
    monkeypatch.setattr(Schema, "margin", Margin(np.inf, ""))
    assert evictions(clean, words, tmp_path / "flows.csv")[1] != []


def test_that_test_fails_if_new_labels_are_not_covered(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    y = random.integers(2, size=6000)
    best, rival = (np.where(random.random(6000) < share, y, 1 - y) for share in (0.7, 0.6))
    clean = pd.DataFrame({"best": best, "next": rival, "label": np.where(y, "attack", "normal")})

    def labels(radius):
        kinds = np.arange(radius) % 7
        return [pd.DataFrame({"best": 0, "next": 2 + kinds, "label": [f"new{kind}" for kind in kinds]})]

    assert evictions(clean, labels, tmp_path / "flows.csv")[1] == []
    sound = Limits.budget
    monkeypatch.setattr(Limits, "budget", lambda *given: sound(*given)._replace(new_classes=0.0))
    assert evictions(clean, labels, tmp_path / "flows.csv")[1] != []


@pytest.mark.parametrize("kind", ["floats", "ports", "identifier"])
def test_sources_within_the_radius_may_send_any_number_of_rows(kind, tmp_path):
    clean, random = clean_table(kind), np.random.default_rng(0)
    clean["sensor"] = [f"s{each}" for each in random.permutation(ROWS) % 200]

    def floods(radius):
        for _ in range(5):
            yield hostile_rows(clean, 3 * ROWS, random).assign(
                sensor=[f"x{row % radius}" for row in range(3 * ROWS)]
            )

    proof, evicting = evictions(clean, floods, tmp_path / "flows.csv", groups="sensor")
    assert proof.safe_up_to[0] >= 2 and evicting == []
