"""The command `compile`, and a second process that shares the compiling of a first run."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from typing import Any, cast

import click

from ironsieve.cli.terminal import note
from ironsieve.parallel.limits import thread_count

_SECOND_PROCESS = f"import gc; gc.disable(); import {__name__}; {__name__}.compile_trees()"
_TALL = 100_000  # Tall tables take some kernels of their own.


@click.command("compile")
@click.pass_context
def compile_kernels(context: click.Context) -> None:
    """Compile the code of the everyday commands now, so that no first run waits for it.

    It is cached for this kind of processor, beside the package or in NUMBA_CACHE_DIR.
    """
    import numpy as np
    import pyarrow.csv

    import ironsieve as iv
    from ironsieve.heldout.boosting.trees import grow

    if not cast(Any, grow).stats.cache_path:
        raise iv.InputError("No folder for compiled code can be written. Name one in NUMBA_CACHE_DIR.")
    note("Compiling. This takes less than a minute.")
    with compiling_beside(), TemporaryDirectory() as scratch:
        rows, saved, output = (str(Path(scratch, name)) for name in ("rows.csv", "picks.json", "picked.csv"))
        for count, commands in (
            (
                _TALL,
                [
                    ["select", rows, "--label", "y", "-k", "2", "--method", each]
                    for each in ("jmi", "residual")
                ],
            ),
            (
                1000,
                [
                    ["select", rows, "--label", "y", "--save", saved],
                    ["apply", saved, rows, "--output", output],
                    ["check", saved, rows],
                    ["validate", rows, "--label", "y"],
                    ["certify", rows, "--label", "y", "--method", "jmi", "-k", "2"],
                ],
            ),
        ):
            pyarrow.csv.write_csv(_example(count), rows)
            for arguments in commands:
                with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                    context.find_root().command.main(arguments, standalone_mode=False)
        X = np.random.default_rng(0).normal(size=(2000, 40))
        for matrix in (X, X.round(), X.astype(np.float32), X.round().astype(np.float32)):
            for laid_out in (matrix, np.asfortranarray(matrix)):
                iv.select(laid_out, X[:, 0] > 0, method="jmi")


def _example(rows: int) -> Any:
    """Make a table with every common kind of column."""
    import numpy as np
    import pyarrow as pa

    random = np.random.default_rng(0)
    size, kind, rare = random.normal(size=rows), random.integers(0, 3, rows), random.random(rows) < 0.001
    columns = {
        "size": size,
        "kind": np.array(["red", "green", "blue"])[kind],
        "count": random.poisson(3, rows),
        "name": np.char.add("name ", random.integers(0, 300, rows).astype(str)),
        "rare": rare * 1,
        "copy": rare * 2,
        "y": np.where(size + kind + random.normal(size=rows) > 1, "yes", "no"),
    }
    return pa.table(columns)


@contextmanager
def compiling_beside(jobs: int | None = None) -> Iterator[None]:
    """On a first run, have a spare core put the boosted trees in the cache while this one compiles the rest."""
    from ironsieve.counting.compiled import awaits_compiling
    from ironsieve.heldout.boosting.trees import grow

    second = None
    if thread_count(jobs) > 1 and awaits_compiling(grow):
        # -P keeps the files of the working folder from being imported.
        command = [sys.executable, "-P", "-c", _SECOND_PROCESS]
        with suppress(OSError):  # Whatever it does not compile, this process will.
            second = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
    try:
        yield
    finally:
        if second:
            second.kill()
            second.wait()


def compile_trees() -> None:
    """Run the kernels that a default `select` needs last, on a few rows."""
    import numpy as np

    from ironsieve.counting.codes import Codes
    from ironsieve.counting.partition import Partition
    from ironsieve.heldout.boosting.models import Batch, Models
    from ironsieve.heldout.boosting.table import CodedTable
    from ironsieve.heldout.boosting.trees import Growth
    from ironsieve.info.joint import gains
    from ironsieve.info.sample import Sample
    from ironsieve.parallel.threads import Workers
    from ironsieve.selection.residual.screening import promise

    codes, weights = np.eye(2, dtype=np.uint8), np.ones(2, np.float32)
    table = CodedTable(codes, np.full(2, 2), np.zeros(2, bool), codes[0] * weights, 2, weights)
    models, batch = Models(table, codes > 0), Batch(np.arange(2), weights)
    models.trial([0], batch, Growth(1, 2, 1.0))
    promise(table, batch, models.held_out_margins(), models.priors[0], [[0]], Workers(1))
    label = Partition.of(codes[0], 2)
    list(gains(Sample(Codes.of_partitions([label]), label), [label]))
