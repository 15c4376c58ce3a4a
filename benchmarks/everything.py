"""Time every method, verb, attack, certificate and reader on six kinds of input, and print the grids as a page.

`sphinx-build -t grids docs site` puts that page in the site.
"""

import gzip
import io
import signal
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from common import planted_floats, print_header, print_row, timed
from sklearn.datasets import dump_svmlight_file

import ironsieve as iv
from ironsieve.cli import main
from ironsieve.poison.attacks.registry import ATTACKS
from ironsieve.selection.registry import METHODS

KINDS = ["tiny", "tall", "wide", "sparse", "many classes", "many names"]
K = 5
SLOW_SECONDS, MOST_SECONDS = 5, 30
_folder = tempfile.TemporaryDirectory()


@cache
def data(kind):
    random = np.random.default_rng(27)
    if kind == "sparse":
        X = scipy.sparse.random_array((4_000, 12_000), density=0.002, format="csr", rng=random)
        return X, (X[:, :200].sum(axis=1) > 0).astype(int)
    shapes = {"tiny": (150, 12), "tall": (400_000, 17), "wide": (250, 7_000), "many classes": (30_000, 25)}
    X, y = planted_floats(*shapes.get(kind, (60_000, 10)), seed=27)
    X = pd.DataFrame(X.round(4)).add_prefix("f")
    if kind == "many classes":
        y = np.char.add("c", pd.qcut(X.f0 + X.f1 + y, 150, labels=False).to_numpy().astype(str))
    if kind == "many names":
        X = X.assign(
            **{f"path{n}": [f"/{v}" for v in random.zipf(1.1, len(y)) % 20_000 + y] for n in range(4)}
        )
    return X, y


@cache
def as_lines(kind):
    X, y = data(kind)
    return X.assign(label=y).to_csv(index=False, header=False)


@cache
def saved(kind, suffix="parquet"):
    (X, y), path = data(kind), Path(_folder.name) / f"{kind}.{suffix}"
    if kind == "sparse" or suffix == "libsvm":
        dump_svmlight_file(scipy.sparse.csr_matrix(X), pd.factorize(y)[0], str(path), zero_based=False)
        return path
    frame = X.assign(label=y)
    if suffix == "mat":
        scipy.io.savemat(path, {"X": X.to_numpy(), "Y": pd.factorize(y)[0]})
    elif suffix == "arff":
        types = (
            f"@attribute {name} {'numeric' if c.dtype.kind in 'if' else 'string'}\n"
            for name, c in frame.items()
        )
        path.write_text(f"@relation r\n{''.join(types)}@data\n{as_lines(kind)}")
    elif suffix == "log":
        rows = f"{','.join(frame)}\n{as_lines(kind)}".replace(",", "\t")
        path.write_text(f"#separator \\x09\n#fields\t{rows}")
    elif suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif suffix.startswith("csv"):
        text = f"{','.join(frame)}\n{as_lines(kind)}".encode()
        path.write_bytes(text if suffix == "csv" else gzip.compress(text, 1))
    else:
        {"parquet": frame.to_parquet, "xlsx": frame.to_excel}[suffix](path, index=False)
    return path


def command(*arguments):
    """In this process, so without the start-up."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        try:
            main(list(map(str, arguments)))
        except SystemExit as end:
            if end.code not in (0, None, 1):  # 1 is the verdict of a gate.
                raise iv.InputError(errors.getvalue()) from end


def _give_up(*_):
    raise TimeoutError


def cell(*calls):
    """After a slow call, the other ways to make it would show nothing new."""
    signal.signal(signal.SIGALRM, _give_up)
    times = []
    try:
        for call in calls:
            if sum(times) < SLOW_SECONDS:
                signal.alarm(MOST_SECONDS)
                times.append(timed(call)[1])
    except iv.InputError:
        return "refused"
    except (TimeoutError, SystemError):  # numba turns the first into the second.
        return f"over {MOST_SECONDS}"
    finally:
        signal.alarm(0)
    return " / ".join(f"{seconds:.2g}" for seconds in times)


def table(title, names, calls_for, kinds=KINDS):
    print_header(title, *kinds)
    for name in names:
        cell(*calls_for(name, "tiny"))
        print_row(f"`{name}`", *(cell(*calls) if (calls := calls_for(name, kind)) else "-" for kind in kinds))


def methods():
    table(
        "Function / estimator / command",
        METHODS,
        lambda method, kind: [
            partial(iv.select, *data(kind), method=method, k=K),
            partial(iv.Selector(method, K).fit, *data(kind)),
            partial(command, "select", saved(kind), "--method", method, "-k", K),
        ],
    )


def attacks():
    def calls_for(attack, kind):
        order = iv.select(*data(kind), method="jmi", k=K + 1)
        target = {"evict": order.indices[K - 1], "promote": order.indices[K]}.get(attack)
        name = (
            []
            if target is None
            else ["--target", f"x{target + 1}" if kind == "sparse" else data(kind)[0].columns[target]]
        )
        flags = ["--kind", attack, *name, "--ratio", 0.02, "--method", "jmi", "-k", K]
        return [
            partial(iv.attack, *data(kind), kind=attack, target=target, ratio=0.02, method="jmi", k=K),
            partial(command, "attack", saved(kind), *flags),
        ]

    table("2% poison: function / command", ATTACKS, calls_for)


def certificates():
    def calls_for(case, kind):
        method, threat = case.split()
        return [
            partial(iv.certify, *data(kind), method=method, threat=threat, k=K),
            partial(command, "certify", saved(kind), "--method", method, "--threat", threat, "-k", K),
        ]

    table(
        "With witnesses: function / command",
        ["mim add", "jmi add", "mrmr remove", "cmim change", "disr add"],
        calls_for,
    )


def readers():
    def calls_for(suffix, kind):
        cannot = {"mat": ["many names"], "libsvm": ["many names"], "xlsx": ["tall"]}.get(suffix, [])
        if kind in cannot or (kind == "sparse" and suffix != "libsvm"):
            return []
        return [partial(iv.read, saved(kind, suffix))]

    table(
        "`iv.read`", ["csv", "csv.gz", "parquet", "arff", "libsvm", "log", "jsonl", "xlsx", "mat"], calls_for
    )


def verbs():
    def calls_for(verb, kind):
        picks = Path(_folder.name) / f"{kind}.json"
        if not picks.exists():
            command("select", saved(kind), "--save", picks)
        takes_picks = verb in ("check", "update", "evade")
        first = [iv.select(*data(kind))] * takes_picks
        return [
            partial(getattr(iv, verb), *first, *data(kind)),
            partial(command, verb, *[picks] * takes_picks, saved(kind)),
        ]

    table(
        "No options: function / command",
        ["select", "validate", "check", "update", "evade", "audit"],
        calls_for,
    )


if __name__ == "__main__":
    print(f"---\norphan: true\n---\n\n# Grids\n\nEach cell gives seconds. Methods pick {K} columns.")
    for grid in (verbs, methods, attacks, certificates, readers):
        grid()
