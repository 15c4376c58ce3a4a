"""Files that earlier releases wrote. Never write them again: every later release must open them as they are."""

from pathlib import Path

import numpy as np
import pandas as pd

import ironsieve as iv

DATA = Path(__file__).parent / "data"


def rows():
    random = np.random.default_rng(1)
    X = pd.DataFrame(random.integers(0, 10, (1000, 4)), columns=["resets", "delay", "packets", "version"])
    X["service"] = random.choice(["dns", "http", "ssh"], 1000)
    return X, np.select([X.packets > 7, X.service == "ssh"], ["flood", "guess"], "normal")


def test_version_1_with_a_certificate():
    picked = iv.load(DATA / "certified-v1.json")
    assert (picked.method, picked.names, picked.rows) == ("jmi", ["packets", "service"], 2000)
    assert (picked.certificate.safe_up_to, picked.certificate.evicted_by) == ((2000, 131), (None, 424))
    assert (picked.schema.label.benign, picked.schema.set_aside[0].kind) == (("normal",), "address")
    assert picked.to_frame().set_index("name").missing["delay"] == 209
    assert list(picked.transform(rows()[0])) == picked.names
    gate = iv.check(picked, *rows())
    assert (gate.passed, len(gate.drift), gate.drifted) == (True, 2, [])


def test_version_1_after_an_update():
    picked = iv.load(DATA / "updated-v1.json")
    assert (picked.revision.added, picked.basis.earlier) == (["resets"], (("packets", "service"),))
    assert iv.update(picked, *rows(), reselect=True).revision.dropped == ["resets"]


def test_version_1_from_a_selection_with_hostile_rows():
    picked, (X, y) = iv.load(DATA / "hostile-v1.json"), rows()
    assert (picked.basis.settings.options["hostile"], picked.basis.memory()) == (0.02, None)
    newer = iv.update(picked, X, y)
    assert (newer.names, newer.basis.memory() is None) == (["service", "packets"], False)
    # Without a memory, any pick may serve a class that did not come.
    assert set(iv.update(picked, X[y != "guess"], y[y != "guess"], k=1).names) == {"service", "packets"}
