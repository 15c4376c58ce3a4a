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
    assert iv.update(picked, *rows()).revision.dropped == ["resets"]
