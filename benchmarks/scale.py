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
import scipy.sparse
from common import IRONSIEVE, best_seconds, print_header, print_row, process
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


def best_process(command, runs=5):
    """In a row, since a virtual machine is slow to hand out memory that has lain unused."""
    return min((process(command) for _ in range(runs)), key=lambda run: run.seconds)


def beside_parsing(rows=4_000_000):
    """Whole processes on one CSV, which is large enough to be streamed."""
    parse = "import sys, pyarrow.csv; pyarrow.csv.read_csv(sys.argv[1])"
    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(Path(folder) / "flows.csv", flows(rows, 40))
        small = write_csv(Path(folder) / "small.csv", flows(min(rows, 200_000), 40))
        commands = {
            "`pyarrow.csv.read_csv`": [sys.executable, "-c", parse],
            "`ironsieve select --method jmi`": [IRONSIEVE, "select", "--method", "jmi"],
            "`ironsieve select`": [IRONSIEVE, "select"],
        }
        for command in list(commands.values())[1:]:
            process([*command, small, "--stream"])  # Compiles the kernels.
        runs = {title: best_process([*command, path]) for title, command in commands.items()}
        print_header(
            f"{rows:,} x 40, {path.stat().st_size / 1e9:.1f} GB", "Seconds", "Times pyarrow's", "Peak MB"
        )
    parsing = next(iter(runs.values()))
    for title, run in runs.items():
        print_row(
            title, f"{run.seconds:.1f}", f"{run.seconds / parsing.seconds:.2f}", f"{run.megabytes:,.0f}"
        )


def streaming(rows=10_000_000):
    """A CSV that is larger than the memory which the process may take."""

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))

    with tempfile.TemporaryDirectory() as folder:
        path = write_csv(Path(folder) / "flows.csv", flows(rows, 40))
        run = process([IRONSIEVE, "select", path, "--method", "jmi", "--json"], preexec_fn=cap_memory)
        size = path.stat().st_size
    table = pa.concat_tables(flows(rows, 40))
    expected = iv.select(table.drop_columns("label"), table["label"], method="jmi")
    found = json.loads(run.output)["features"]
    print_header(
        "Under a cap of 1 GB", "Seconds", "Peak MB", "Same picks as in memory", "Largest score difference"
    )
    print_row(
        f"{rows:,} x 40, a CSV of {size / 1e9:.1f} GB",
        *(f"{run.seconds:.0f}", f"{run.megabytes:,.0f}"),
        "yes" if [each["name"] for each in found] == expected.names else "NO",
        f"{max(abs(each['score'] - score) for each, score in zip(found, expected.scores, strict=True)):.0e}",
    )


def wide_and_sparse(rows=20_000):
    """Files with thousands of columns, beside the readers that users would otherwise call."""

    def compare(title, reader, path):
        jobs = (reader, iv.read, lambda path: iv.select(iv.read(path), method="jmi"))
        print_row(title, *(f"{best_seconds(partial(job, path)):.2g}" for job in jobs))

    print_header("Seconds", "pyarrow or scikit-learn", "`iv.read`", "`iv.read` and JMI")
    values = np.random.default_rng(0).normal(size=(rows // 4, 250)).round(4)
    table = pa.table(
        {f"f{number}": column for number, column in enumerate(values)} | {"label": np.arange(250) % 2}
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        pyarrow.csv.write_csv(table, path)
        compare(f"CSV, 250 x {len(values):,}", pyarrow.csv.read_csv, path)
        for shape, cells in (((rows, 50_000), 75 * rows), ((rows // 10, 4_000_000), 2 * rows)):
            X = scipy.sparse.random_array(shape, density=cells / shape[0] / shape[1], format="csr", rng=0)
            X = scipy.sparse.csr_array(
                (X.data.round(6), X.indices.astype(np.int32), X.indptr.astype(np.int32)), shape
            )
            dump_svmlight_file(X, np.arange(shape[0]) % 2, str(path), zero_based=False)
            compare(f"LIBSVM, {shape[0]:,} x {shape[1]:,}, {cells:,} values", load_svmlight_file, path)
