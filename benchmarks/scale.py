"""Large files and sparse matrices: the time and peak memory of whole processes. Linux only."""

import json
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse
from common import IRONSIEVE, best_seconds, print_header, print_row, process, timed
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import ironsieve as iv


def flows(rows, columns):
    """Batches like traffic: mostly-zero counters, sizes, rates, durations and a few names."""
    random, batch = np.random.default_rng(0), min(rows, 20_000_000 // columns)
    names = pa.array(["tcp", "udp", "icmp", "other"])
    for _ in range(rows // batch):
        y, table = random.integers(0, 2, batch, np.int8), {}
        for column in range(columns):
            z = random.standard_normal(batch, np.float32) + y * np.float32(column * 7 % 40 / 40)
            match column % 10:
                case 0:
                    values = pa.DictionaryArray.from_arrays(z.clip(0, 3).astype(np.int8), names)
                case 1 | 2:
                    values = np.exp(4 + 2 * z).astype(np.int32)
                case 3:
                    values = (z.astype(float) / 3).clip(0, 1).round(2)
                case 4 if column % 20 == 4:
                    values = np.exp(z.astype(float)).round(6)
                case _:
                    values = (z * (1 + column % 7) - 2).clip(0).astype(np.int8)
            table[f"f{column}"] = values
        yield pa.table(table | {"label": pa.DictionaryArray.from_arrays(y, pa.array(["normal", "attack"]))})


def write_csv(path, batches):
    with path.open("wb") as file:
        for number, batch in enumerate(batches):
            if not number:
                file.write(f"{','.join(batch.column_names)}\n".encode())
            pyarrow.csv.write_csv(
                batch, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            )
    return path


def best_process(command, runs=3):
    return min((process(command) for _ in range(runs)), key=lambda run: run.seconds)


# read_csv holds six times the text, so it gets the larger file half a gigabyte at a time.
PARSING = """
import mmap, sys, pyarrow as pa, pyarrow.csv as csv
file = open(sys.argv[1], "rb")
names, text = file.readline().decode().split(","), mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
start = file.tell()
while start < len(text):
    end = text.rfind(b"\\n", start, start + 550_000_000) + 1
    csv.read_csv(pa.py_buffer(text)[start:end], csv.ReadOptions(column_names=names))
    start = end
"""


def beside_parsing():
    print_header("A CSV of 40 columns", "`pyarrow.csv.read_csv`", "`ironsieve select`", "Ratio", "Peak MB")
    for rows, runs in ((4_000_000, 3), (40_000_000, 1)):
        with tempfile.TemporaryDirectory() as folder:
            path = write_csv(Path(folder) / "flows.csv", flows(rows, 40))
            parsing = best_process([sys.executable, "-c", PARSING, path], runs)
            run = best_process([IRONSIEVE, "select", path], runs)
            print_row(
                f"{rows:,} rows, {path.stat().st_size / 1e9:.1f} GB",
                *(f"{each.seconds:.1f} s" for each in (parsing, run)),
                f"{run.seconds / parsing.seconds:.2f}",
                f"{run.megabytes:,.0f}",
            )


def growth():
    print_header("`ironsieve select` on a CSV", "Seconds", "Growth", "Peak MB", "Growth")
    with tempfile.TemporaryDirectory() as folder:
        base = None
        for rows, columns in ((500_000, 40), (5_000_000, 40), (500_000, 400)):
            run = best_process(
                [IRONSIEVE, "select", write_csv(Path(folder) / "flows.csv", flows(rows, columns))]
            )
            base = base or run
            print_row(
                f"{rows:,} x {columns:,}",
                *(f"{run.seconds:.1f}", f"{run.seconds / base.seconds:.1f}x"),
                *(f"{run.megabytes:,.0f}", f"{run.megabytes / base.megabytes:.1f}x"),
            )


def streaming():
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))

    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(Path(folder) / "flows.csv", flows(50_000_000, 40))
        run, size = process([IRONSIEVE, "select", path, "--json"], preexec_fn=cap_memory), path.stat().st_size
    table = pa.concat_tables(flows(50_000_000, 40))
    expected, found = (
        iv.select(table.drop_columns("label"), table["label"]),
        json.loads(run.output)["features"],
    )
    print_header(
        "Under a cap of 1 GB", "Seconds", "Peak MB", "Same picks as in memory", "Largest score difference"
    )
    print_row(
        f"50,000,000 x 40, a CSV of {size / 1e9:.1f} GB",
        *(f"{run.seconds:.0f}", f"{run.megabytes:,.0f}"),
        "yes" if [each["name"] for each in found] == expected.names else "NO",
        f"{max(abs(each['score'] - score) for each, score in zip(found, expected.scores, strict=True)):.0e}",
    )


def sparse():
    print_header("0.01% set, k = 50", "Seconds", "Peak MB of the process so far")
    for rows, columns in ((20_000, 100_000), (200_000, 100_000), (20_000, 1_000_000)):
        X = scipy.sparse.random_array((rows, columns), density=1e-4, format="csr", rng=0)
        y = np.arange(rows) % 2
        iv.select(X[:, :1000], y, k=2)
        seconds = timed(lambda X=X, y=y: iv.select(X, y, k=50))[1]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print_row(f"{rows:,} x {columns:,}", f"{seconds:.1f}", f"{peak:,.0f}")


def print_beside_reader(title, reader, path):
    theirs, ours = (best_seconds(partial(each, path)) for each in (reader, iv.read))
    whole = best_seconds(lambda: iv.select(iv.read(path)))
    print_row(title, *(f"{seconds:.2g}" for seconds in (theirs, ours, whole)))


def libsvm():
    print_header(
        "A LIBSVM file, in seconds", "`load_svmlight_file`", "`iv.read`", "`iv.read` and `iv.select`"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.svm"
        for rows, columns, values in (
            (2_000, 4_000_000, 40_000),
            (20_000, 50_000, 1_500_000),
            (100_000, 50, 2_000_000),
        ):
            X = scipy.sparse.random_array(
                (rows, columns), density=values / rows / columns, format="csr", rng=0
            )
            X = scipy.sparse.csr_array(
                (X.data.round(6), X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape
            )
            dump_svmlight_file(X, np.arange(rows) % 2, str(path), zero_based=False)
            print_beside_reader(f"{rows:,} x {columns:,}, {values:,} values", load_svmlight_file, path)


def wide():
    print_header("250 x 7,000, in seconds", "pyarrow's reader", "`iv.read`", "`iv.read` and `iv.select`")
    values = np.random.default_rng(0).normal(size=(7_000, 250)).round(4)
    table = pa.table(
        {f"f{number}": column for number, column in enumerate(values)} | {"label": np.arange(250) % 2}
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, write, read in (
            ("CSV", pyarrow.csv.write_csv, pyarrow.csv.read_csv),
            ("Parquet", pyarrow.parquet.write_table, pyarrow.parquet.read_table),
        ):
            write(table, path := Path(folder) / name)
            print_beside_reader(name, read, path)
