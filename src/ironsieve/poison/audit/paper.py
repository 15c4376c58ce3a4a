"""The experiment of Gupta, Golota and Ditzler (2021), as their text gives it and as their code ran it."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ironsieve.errors import InputError
from ironsieve.parallel.processes import processes
from ironsieve.parallel.threads import Workers
from ironsieve.poison.audit import estimates
from ironsieve.poison.audit.audit import PAPER_METHODS, PAPER_RATIOS, audit
from ironsieve.selection.options import Options
from ironsieve.selection.procedure import procedures_for
from ironsieve.stability import jaccard
from ironsieve.table.loading import as_data
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem
from ironsieve.table.read import read

_POISON = ".poison.csv"
_NEIGHBOURS = 5  # The paper's "Relief" is ReliefF with five.


def data_sets(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.glob("*.csv") if not path.name.endswith(_POISON))
    if not files:
        raise InputError(f"{folder} holds no CSV file.")
    return files


def as_described(folder: Path, repeats: int, seed: int, jobs: int | None) -> list[dict[str, Any]]:
    """Rows as in `Audit.to_frame`, each with its data set."""
    tables = {path.stem: read(path, -1) for path in data_sets(folder)}
    design: dict[str, Any] = {
        "methods": PAPER_METHODS,
        "attacks": "lasso",
        "ratios": PAPER_RATIOS,
        "k": 0.3,
        "options": {"neighbours": _NEIGHBOURS},
        "debias": False,
    }
    return [
        {"dataset": name, **row}
        for name, table in tables.items()
        for row in audit(
            table, **design, repeats=repeats, bootstraps=repeats, certify=False, seed=seed, jobs=jobs
        ).outcome_rows()
    ]


def as_published(folder: Path, repeats: int, seed: int, jobs: int | None) -> list[dict[str, Any]]:
    """Their ReliefF does not scale the columns."""
    files = data_sets(folder)
    if absent := [poison for path in files if not (poison := path.with_name(path.stem + _POISON)).exists()]:
        raise InputError(f"--as-published needs the authors' poison, but there is no {absent[0]}.")
    with processes(len(files) * repeats / 10, jobs) as run_all:
        return list(chain(*run_all([partial(_replay, path, repeats, seed) for path in files], "Replaying")))


def _replay(path: Path, repeats: int, seed: int) -> list[dict[str, Any]]:
    clean, pool = (as_data(read(each, -1), None) for each in (path, path.with_name(path.stem + _POISON)))
    width, kept = clean.features.width, clean.rows * (repeats - 1) // repeats
    if pool.features.width != width or pool.rows <= kept * max(PAPER_RATIOS):
        raise InputError(f"The poison for {path} needs the same columns, and more than 20% as many rows.")
    preparation = Preparation.of(clean, {"bins": None, "debias": False})
    options = Options(options={"neighbours": _NEIGHBOURS, "scale": "none"})
    procedures = procedures_for(clean, preparation, PAPER_METHODS, min(width, int(0.3 * width) + 1), options)
    random, kuncheva = np.random.default_rng(seed), partial(estimates.kuncheva, columns=width)

    def picks(subsample: np.ndarray, poisoned: int) -> list[list[int]]:
        data = clean.take(subsample[: kept - poisoned])
        data = data.followed_by(pool.take(random.permutation(pool.rows)[:poisoned])) if poisoned else data
        problem = Problem(data, preparation, Workers(1))
        return [procedure.picks(problem) for procedure in procedures]

    rows = []
    for ratio in PAPER_RATIOS:
        subsamples = [random.permutation(clean.rows) for _ in range(repeats)]
        if ratio == PAPER_RATIOS[0]:
            before = [picks(subsample, 0) for subsample in subsamples]
        else:  # Their loop keeps the first ratio's last clean selection, made from other rows.
            before = before[-1:] * repeats
        after = [picks(subsample, int(kept * ratio + 1)) for subsample in subsamples]
        for position, procedure in enumerate(procedures):
            old, new = ([each[position] for each in selections] for selections in (before, after))
            row = {"dataset": path.stem, "method": procedure.name, "attack": "published", "ratio": ratio}
            for name, measure in (("jaccard", jaccard), ("kuncheva", kuncheva)):
                row[f"similarity_{name}"] = float(np.mean(list(map(measure, old, new))))
                row[f"consistency_{name}"] = estimates.pairwise(measure, new, -1).mean
            rows.append(row)
    return rows
