"""The subset methods beside Weka and fast-select, and detectors on selected features."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, WEKA, best_seconds, equal_bins, print_header, print_row, timed
from sklearn.feature_selection import mutual_info_classif

import ironsieve as iv
from ironsieve.heldout.classifiers import Numbers
from ironsieve.selection.methods.ranking import by_score
from ironsieve.selection.registry import METHODS
from ironsieve.table.loading import as_table

# -L turns off a second pass that adds "locally predictive" columns to the subset that the search found.
WEKA_CFS = (
    "weka.attributeSelection.CfsSubsetEval",
    "-L",
    "-s",
    "weka.attributeSelection.BestFirst -D 1 -N 5",
    "-i",
)
# -E is the cost of a cut that Weka's CFS uses: log(distinct values - 1) in the place of log(rows - 1).
WEKA_BINS = ("weka.filters.supervised.attribute.Discretize", "-E", "-c", "last", "-i")
WEKA_RELIEFF = ("weka.attributeSelection.ReliefFAttributeEval", "-s", "weka.attributeSelection.Ranker", "-i")
FILES = {
    "KDDTrain+": ("ids/KDDTrain.zip", {"benign": "normal"}),
    "KDDTrain+_20Percent": ("ids/KDDTrain+_20Percent.txt.gz", {"benign": "normal"}),
    "UNSW-NB15": ("ids/UNSW_NB15_training-set.zip", {}),
    "CIC-IDS2017": ("ids/cicids2017_improved", {"benign": "BENIGN"}),
    "CIC-IDS2017, 16 classes": ("ids/cicids2017_improved", {}),
    "madelon": ("wide/madelon.mat", {}),
    "sonar": ("paper/conn-bench-sonar-mines-rocks.csv", {"label": -1}),
    "ionosphere": ("paper/ionosphere.csv", {"label": -1}),
    "musk": ("paper/musk-1.csv", {"label": -1}),
}


def table_of(name):
    path, options = FILES[name]
    return iv.read(DATA / path, **options)


def arrays_of(name):
    """Floats, with numbers for names, and class numbers."""
    table = table_of(name)
    features = as_table(table, None, {}).features.dense()
    X = Numbers.of(features, ()).encoded(range(features.width), np.arange(features.rows))
    return X.astype(float), pd.factorize(table.y, sort=True)[0]


def weka(command, X, y, and_loading=False):
    """Weka's output. With `and_loading`, also its seconds less those of starting Java and reading the file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.arff"
        frame = pd.DataFrame(X).assign(label=y)
        with path.open("w") as file:
            file.write("@relation data\n")
            for name, column in frame.items():
                levels = f"{{{','.join(map(str, np.unique(column)))}}}"
                file.write(f"@attribute a{name} {'numeric' if column.dtype.kind == 'f' else levels}\n")
            file.write("@data\n" + frame.to_csv(header=False, index=False))

        def run(*arguments):
            java = ["java", "-Xmx4g", "-cp", WEKA, *arguments, str(path)]
            return timed(lambda: subprocess.run(java, capture_output=True, text=True, check=True).stdout)

        output, seconds = run(*command)
        return (output, seconds, run("weka.core.Instances")[1]) if and_loading else output


def weka_picks(output):
    return sorted(
        int(number) - 1 for number in re.search(r"Selected attributes: ([\d,]+)", output)[1].split(",")
    )


def xor():
    X = np.random.default_rng(0).integers(0, 2, (1000, 30))
    y = X[:, 11] ^ X[:, 23]
    print_header("method, where y = x11 xor x23", "given", "picks")
    for method in ("jmi", "disr", "if", "cife", "cmi", "dmifs-interaction", "mim"):
        print_row(method, "x11", iv.select(X, y, method=method, k=2, include=11).names)
    print_row("exhaustive search", "", iv.select(X, y, method="search", search="exhaustive", k=2).names)


def versus_weka():
    print_header("data", "input", "CFS picks", "Weka's", "only ours", "only Weka's")
    for name in ("sonar", "ionosphere", "musk", "madelon", "KDDTrain+_20Percent"):
        X, y = arrays_of(name)
        codes, binned = equal_bins(X, 5), weka(WEKA_BINS, X, y).partition("@data")[2].split()
        on_floats = set(weka_picks(weka(WEKA_CFS, X, y)))
        for kind, values, bins, theirs in (
            ("the same codes", codes, None, set(weka_picks(weka(WEKA_CFS, codes, y)))),
            ("each its own MDL bins", X, "mdl", on_floats),
            ("Weka's MDL bins", [line.split(",")[:-1] for line in binned], None, on_floats),
        ):
            ours = set(iv.select(values, y, method="cfs", bins=bins).indices)
            print_row(name, kind, len(ours), len(theirs), sorted(ours - theirs), sorted(theirs - ours))
    print_header("data", "largest difference from Weka's ReliefF scores", "of the first 10, shared")
    for name in ("sonar", "ionosphere", "ionosphere with ties broken", "musk"):
        X, y = arrays_of(name.split()[0])
        if "ties" in name:
            X += 1e-3 * X.std(axis=0) * np.random.default_rng(0).random(X.shape)
        output = weka(WEKA_RELIEFF, X, y)
        theirs = {
            int(j) - 1: float(score) for score, j in re.findall(r"(?m)^ *(-?[\d.]+) +(\d+) a\d+$", output)
        }
        ours = iv.select(X, y, method="relieff", k=1.0, bins=None)
        gap = max(abs(score - theirs[j]) for j, score in zip(ours.indices, ours.scores, strict=True))
        print_row(name, f"{gap:.1e}", len(set(ours.indices[:10]) & set(list(theirs)[:10])))


def cfs():
    from fast_select import CFS

    print_header(
        "data, as 10-level codes", "ironsieve", "Weka", "ratio", "fast-select", "ratio", "same subset"
    )
    for name in ("KDDTrain+", "CIC-IDS2017", "madelon"):
        X, y = arrays_of(name)
        X = equal_bins(X, 10)

        def select(X=X, y=y):
            return iv.select(X, y, method="cfs", bins=None)

        ours, picks = best_seconds(select), sorted(select().indices)
        output, seconds, loading = weka(WEKA_CFS, X, y, and_loading=True)
        peer = CFS(backend="cpu")
        peer_seconds = best_seconds(lambda X=X, y=y, peer=peer: peer.fit(X, y))
        same = weka_picks(output) == picks, peer.get_support(indices=True).tolist() == picks
        print_row(
            name,
            *(f"{ours:.4f} s", f"{seconds - loading:.2f} s", f"{(seconds - loading) / ours:.0f}x"),
            *(
                f"{peer_seconds:.3f} s",
                f"{peer_seconds / ours:.0f}x",
                "Weka {}, fast-select {}".format(*same),
            ),
        )
    X, y = arrays_of("KDDTrain+")
    ours = best_seconds(lambda: iv.select(X, y, method="cfs", bins="mdl"))
    _, seconds, loading = weka(WEKA_CFS, X, y, and_loading=True)
    print_row(
        "KDDTrain+ as floats, MDL included",
        f"{ours:.3f} s",
        f"{seconds - loading:.2f} s",
        f"{(seconds - loading) / ours:.0f}x",
        "",
        "",
        "",
    )


def filters():
    table, warm_up = table_of("KDDTrain+"), np.random.default_rng(0).random((200, 5))
    print_header("method, on KDDTrain+", "picks", "seconds")
    for method in METHODS:
        iv.select(warm_up, warm_up[:, 0] > 0.5, method=method)
        picked, seconds = timed(lambda method=method: iv.select(table, method=method))
        print_row(method, len(picked), f"{seconds:.2f}")


def peer_method(name, rank):
    """A peer as a method, so that it sees the same training rows. `rank` gives its first 12 columns."""
    known = {}

    def steps(problem, _):
        if problem not in known:
            columns, rows = np.flatnonzero(problem.usable), np.arange(problem.data.rows)
            numbers = Numbers.of(problem.data.features, ())
            order = rank(numbers.encoded(columns, rows), problem.sample.label.codes, numbers.names[columns])
            known[problem] = np.full(len(problem.usable), -np.inf)
            known[problem][columns[order]] = -np.arange(len(order))
        return by_score(problem, known[problem])

    steps.__name__ = name
    return steps


def detectors():
    from mrmr import mrmr_classif

    def by_scikit_learn(X, y, names):
        return (-mutual_info_classif(X, y, discrete_features=names, random_state=0)).argsort()[:12]

    def by_mrmr(X, y, _):
        return mrmr_classif(pd.DataFrame(X), pd.Series(y), K=12, n_jobs=1, show_progress=False)

    methods = [
        "jmi",
        "cmim",
        "mrmr",
        peer_method("mutual_info_classif", by_scikit_learn),
        peer_method("mrmr-selection", by_mrmr),
    ]
    print_header("data", "method", "features", "accuracy", "macro F1", "detected", "false alarms")
    for name in ("KDDTrain+_20Percent", "UNSW-NB15", "CIC-IDS2017", "CIC-IDS2017, 16 classes"):
        table = table_of(name)
        if name.startswith("KDD"):
            data, test = (table,), iv.read(DATA / "ids/KDDTest+.txt.gz", like=table)
        else:  # These come without a test file: a random third trains, and the rest tests.
            train = np.random.default_rng(0).random(len(table.y)) < 1 / 3
            data, test = (table.X.filter(train), table.y[train]), (table.X.filter(~train), table.y[~train])
        study = iv.validate(*data, test=test, methods=methods, k=[6, 12], random_sets=3, progress=False)
        for trial in study.trials:
            if "ports" not in trial.method or trial.method.startswith(("jmi", "all")):
                print_row(
                    name, trial.method, f"{trial.size:g}", *(f"{score:.4f}" for score in trial.scores[:4])
                )
