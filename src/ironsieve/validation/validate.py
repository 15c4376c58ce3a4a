"""The verb `validate`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Any, Unpack

import numpy as np

from ironsieve.errors import InputError, check_number
from ironsieve.heldout.classifiers import Numbers
from ironsieve.parallel.threads import Workers
from ironsieve.progress import tracked, working
from ironsieve.report.page import Reported
from ironsieve.report.view import Result, View
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options, takes_options
from ironsieve.selection.procedure import Procedure, Size, prepare, procedures_for
from ironsieve.selection.result import Selection
from ironsieve.table.floats import numeric_label
from ironsieve.table.options import Preparation
from ironsieve.table.problem import Problem
from ironsieve.validation.advice import advice, recommend
from ironsieve.validation.canonical import canonical_order, equal_rows
from ironsieve.validation.cases import Cases, cases_for, listed
from ironsieve.validation.feature_sets import FeatureSet, FoldPicks, feature_sets_for, port_columns
from ironsieve.validation.information_kept import information_kept
from ironsieve.validation.pages import validation_page, validation_view
from ironsieve.validation.result import ALL, NO_PORTS, RANDOM, Comparison, Scores, Trial
from ironsieve.validation.scoring import Examiner, RegressionExaminer
from ironsieve.validation.splits import make_folds
from ironsieve.validation.thinning import Rows
from ironsieve.validation.training import Bench, Model, Prediction

_DEFAULT_METHODS = ("jmi", "cmim", "mrmr", "residual")
_DEFAULT_SIZES = (3, 6, 12, 24)
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Validation(Comparison, Result, Reported):
    """What `validate` returns. Print it for a table, or call `to_frame`, `to_dict` or `to_html`.

    Attributes:
        verdict: Sentences that say which features to use, and what to beware of.
        recommended: The trial that the verdict recommends. Its `features` are the names.
        trials: One for each method and k, for all features, and for the random sets. `trial` finds one.
        selection: The recommended set as a `Selection`, which `save` writes.
        untested: The classes, or families, of which no row was tested.
        design: The model, and which rows it was tested on.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_diabetes
    >>> study = iv.validate(*load_diabetes(return_X_y=True), methods="jmi", k=4, classifier="linear")
    >>> study.recommended.scores.r2 > 0.4
    True
    """

    selection: Selection = field(repr=False, compare=False)

    def save(self, path: str | os.PathLike) -> None:
        """Write the recommended selection to a JSON file, which `iv.load` opens."""
        self.selection.save(path)

    def to_frame(self, by_class: bool = False) -> Any:
        """Give a pandas frame with one row for each method and k or, `by_class`, for each class of each."""
        import pandas

        if not by_class:
            return pandas.DataFrame([trial.to_row() for trial in self.trials])
        return pandas.DataFrame(
            [
                {"method": trial.method, "k": trial.k, **row}
                for trial in self.trials
                for row in trial.class_rows()
            ]
        )

    def _view(self) -> View:
        return validation_view(self)

    def _page(self) -> str:
        return validation_page(self)


@takes_options(Options)
def validate(
    X: Any,
    y: Any = None,
    *,
    methods: Iterable[str | Method] | str | Method | None = None,
    k: Iterable[Size] | Size = None,
    test: Any = None,
    folds: int = 3,
    benign: object = None,
    families: Any = None,
    shares: Mapping[Any, float] | None = None,
    false_alarms: float = 0.01,
    false_alarm_budget: float | None = None,
    classifier: Any = "forest",
    sample: int | None = None,
    random_sets: int = 5,
    reach: float = 0.01,
    progress: bool = True,
    **shared: Unpack[Options],
) -> Validation:
    """Train a detector on each method's picks, on all features and on random sets, and test it on other rows.

    Args:
        methods: The selectors to try, each as `method` for `select`.
        k: One or several, each as for `select`. By default 3, 6, 12 and 24, or a method's own size.
        test: Rows to test on in the place of cross-validation: (X, y), or from `read(path, like=table)`.
        benign: The harmless class; the others become one. By default it is 0 of 0 and 1, "normal" or "benign",
            and the classes stay as they are.
        families: The column, or the values, that give each row's kind of attack. By default the label as written.
        shares: The shares of classes or families expected in deployment. The test rows are weighed to match.
        false_alarms: The false-alarm rate at which detection is also measured.
        false_alarm_budget: Recommend only among the sets whose false-alarm rate is at most this.
        classifier: "forest", "tree", "logistic" (or "linear"), "bayes" or a scikit-learn classifier. A numeric
            label takes the regressor of that name, or one of scikit-learn's.
        sample: For a quicker answer, the most rows of a fold that a model learns from and is tested on. Rare
            families are kept whole. The methods select from all the training rows, and `test` rows are all used.
        random_sets: How many random sets of each size are tried.
        reach: How far below the best macro F1, or R² for a numeric label, the recommended set may be.
        progress: Show how far it has got, if standard error is a terminal.

    Returns:
        A `Validation`, with a `verdict` in words, the `recommended` trial and all `trials`.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> study = iv.validate(X, y, methods="jmi", k=4, classifier="bayes")
    >>> study.trial("jmi", 4).scores.accuracy > 0.9
    True
    """
    check_number("folds", folds, 2, 100, whole=True)
    check_number("sample", 10 if sample is None else sample, 10, whole=True)
    check_number("random_sets", random_sets, 0, 1000, whole=True)
    check_number("false_alarms", false_alarms, 0, 1)
    check_number("reach", reach, 0, 1)
    check_number("false_alarm_budget", 0 if false_alarm_budget is None else false_alarm_budget, 0, 1)
    split: Any = shared.pop("split", "stratified")
    by = shared.pop("by", None)
    by = shared.get("groups") if by is None and split == "group" else by
    data, preparation, options = prepare(X, y, shared)
    cases, preparation = cases_for(data, preparation, split, test, by, benign, families)
    if (classes := cases.families.partition.levels) > MOST_CLASSES:
        raise InputError(f"{classes:,} classes or families are past the limit of {MOST_CLASSES:,}.")
    regression = cases.data.regression
    model = Model.of(classifier, regression)
    if regression and shares is not None:
        raise InputError("shares belong to classes, and this label is numeric.")
    if false_alarm_budget is not None and cases.benign is None:
        raise InputError("A false-alarm budget needs benign=, the harmless class.")
    jobs = options["jobs"]
    seed, names = preparation.seed, cases.data.features.names

    with Workers(jobs) as workers, working("Validating" if progress else None):
        whole = Problem(cases.data.take(np.flatnonzero(~cases.given_for_test)), preparation, workers)
        if not whole.usable.any():
            raise InputError("Every column was set aside, so there is nothing to validate.")
        ports = port_columns(whole)
        feature_sets = feature_sets_for(
            _procedures(
                whole,
                preparation,
                listed("methods", _DEFAULT_METHODS if methods is None else methods),
                k,
                options,
            ),
            ports,
        )
        # A row number or a dropped column must not make two copies of a row look different.
        equals = equal_rows(cases.data.features, np.flatnonzero(whole.eligible).tolist())
        order = canonical_order(
            equals, cases.families.partition.join(cases.data.raw_label.partition), cases.data.weights
        )
        cases, equals = cases.take(order), equals._replace(codes=equals.codes[order])
        parts, repeats = make_folds(cases, equals, split, folds, seed)

        training = cases.take(np.flatnonzero(~cases.given_for_test))
        final = FoldPicks.of(training.data, preparation, feature_sets, workers)
        problem = final.problem
        assert problem
        choices = [
            final
            if test is not None
            else FoldPicks.of(cases.data.take(fold.train), preparation, feature_sets, workers)._replace(
                problem=None
            )
            for fold in tracked(parts, "Selecting in fold", len(parts))
        ]

        weights = cases.data.weights
        taught = [Rows(fold.train, choice.weights) for fold, choice in zip(parts, choices, strict=True)]
        tested = [Rows(fold.test, None if weights is None else weights[fold.test]) for fold in parts]
        sample = sample if max(len(fold.train) for fold in parts) > (sample or 0) else None
        if sample:
            thin = partial(Rows.thinned, families=cases.families.partition, most=sample, seed=seed)
            taught = list(map(thin, taught))
            tested = list(map(thin, tested)) if test is None else tested
        examiner = (
            RegressionExaminer(cases, tested)
            if regression
            else Examiner(cases, taught, tested, false_alarms, shares)
        )
        numbers = Numbers.of(cases.data.features, preparation.categorical)
        labels = numeric_label(cases.data) if regression else cases.data.label.partition.codes
        bench = Bench(model, numbers, labels, taught, tested, cases.benign_code, seed)
        picked, drawn = _sets(feature_sets, choices, random_sets, seed)
        predictions = _predict(bench, [*picked, *(sets for draws in drawn.values() for sets in draws)], jobs)
        by_chance = {
            sizes: [examiner.scores(predictions[sets]) for sets in draws] for sizes, draws in drawn.items()
        }

        def trial(feature_set: FeatureSet, sets: Sets, columns: list[int]) -> Trial:
            relevance = whole.entropies.relevance.round(9)
            ranked = columns if feature_set.procedure else sorted(columns, key=lambda each: -relevance[each])
            return Trial(
                feature_set.name,
                feature_set.k,
                fmean(_sizes(sets)) if feature_set.procedure else len(columns),
                examiner.scores(predictions[sets]),
                tuple(names[column] for column in columns),
                examiner.by_class(
                    predictions[sets], information_kept(problem.sample, ranked, training.families)
                )
                if isinstance(examiner, Examiner)
                else (),
                tuple(scores.main for scores in by_chance.get(_sizes(sets), ()) if feature_set.procedure),
            )

        trials = list(map(trial, tracked(feature_sets, "Scoring", len(feature_sets)), picked, final.picks))
        trials += [_mean_trial(fmean(sizes), draws) for sizes, draws in sorted(by_chance.items())]
        chosen = recommend(trials, reach, false_alarm_budget)
        selection = feature_sets[trials.index(chosen)].selection(problem, options)
    return Validation(
        selection=selection,
        design=_design(model.name, len(parts), "test" if test is not None else split, shares),
        rows=training.data.rows,
        tested_rows=examiner.rows,
        benign=cases.benign,
        false_alarms=false_alarms,
        verdict=advice(
            trials, chosen, reach, false_alarm_budget, [names[column] for column in ports], examiner.untested
        ),
        untested=examiner.untested,
        recommended=chosen,
        trials=tuple(trials),
        set_aside=tuple(whole.set_aside),
        notes=_notes(cases, repeats, test is not None, sample),
    )


def _procedures(
    whole: Problem, preparation: Preparation, methods: list[Any], k: Any, options: Options
) -> list[tuple[Size, Procedure]]:
    """Make a procedure for each method and size, in that order."""
    usable, forced = whole.usable.sum(), len(preparation.include)
    defaults = [size for size in _DEFAULT_SIZES if forced <= size < usable] or [max(1, forced)]
    sizes = [None, *defaults] if k is None else listed("k", k)
    by_size = [procedures_for(whole.data, preparation, methods, size, options) for size in sizes]
    if taken := {procedure.name.removesuffix(NO_PORTS) for procedure in by_size[0]} & {ALL, RANDOM}:
        raise InputError(f"A method cannot be called {taken.pop()!r}: that is the name of a baseline.")
    return [
        (size, procedure)
        for procedures in zip(*by_size, strict=True)
        for size, procedure in dict(zip(sizes, procedures, strict=True)).items()
        if k is not None or (size is None) == procedure.has_own_size
    ]


Sets = tuple[tuple[int, ...], ...]
"""The columns that a detector gets in each fold."""


def _sizes(sets: Sets) -> tuple[int, ...]:
    return tuple(map(len, sets))


def _sets(
    feature_sets: Sequence[FeatureSet], choices: Sequence[FoldPicks], draws: int, seed: int
) -> tuple[list[Sets], dict[tuple[int, ...], list[Sets]]]:
    """List the columns of each feature set, and draw random ones of each size that a method picked."""
    picked = [
        tuple(tuple(sorted(choice.picks[index])) for choice in choices) for index in range(len(feature_sets))
    ]
    return picked, {
        sizes: [
            tuple(
                tuple(sorted(choice.at_random(size, draw, seed)))
                for choice, size in zip(choices, sizes, strict=True)
            )
            for draw in range(draws)
        ]
        for sizes in {
            _sizes(sets)
            for sets, feature_set in zip(picked, feature_sets, strict=True)
            if feature_set.procedure and draws
        }
    }


def _predict(bench: Bench, wanted: list[Sets], jobs: int | None) -> dict[Sets, list[Prediction]]:
    """Predict with each set in each fold. The widest go first, so that no core is left with one at the end."""
    tasks = sorted({task for sets in wanted for task in enumerate(sets)}, key=lambda task: -len(task[1]))
    done = dict(zip(tasks, bench.predict_all(tasks, jobs), strict=True))
    return {sets: [done[task] for task in enumerate(sets)] for sets in wanted}


def _mean_trial(size: float, draws: list[Scores]) -> Trial:
    known = ([value for value in values if value is not None] for values in zip(*draws, strict=True))
    means = Scores._make(fmean(values) if values else None for values in known)
    return Trial(
        RANDOM,
        int(size) if size % 1 == 0 else size,
        size,
        means,
        random_scores=tuple(each.main for each in draws),
    )


def _design(model: str, folds: int, split: str, shares: Mapping[Any, float] | None) -> str:
    rows = {
        "test": "on the test rows",
        "stratified": f"in {folds} stratified folds",
        "group": f"in {folds} folds that keep each group whole",
        "time": f"on {folds} periods, each after its training rows",
        "family": f"on each of {folds} families of attacks after training on the others",
    }[split]
    weighed = ", ".join(f"{name} {100 * share:g}%" for name, share in (shares or {}).items())
    return f"{model}, tested {rows}{f', weighed to {weighed}' * bool(weighed)}."


def _notes(cases: Cases, repeats: int, tested_apart: bool, sample: int | None) -> tuple[str, ...]:
    notes = {
        f"Left out {repeats:,} test row(s) whose features repeat those of a training row.": repeats,
        "No class is known to be benign, so there are no detection rates. Name it with --benign.": cases.benign
        is None
        and not cases.data.regression,
        "The recommendation is chosen by its score on the test rows, which so flatters it a little.": tested_apart,
        f"Each model learned from a sample of {sample or 0:,} rows, so a detector on all rows may do better. "
        "--sample sets that number, which also limits the rows that each fold tests.": sample,
    }
    return (*cases.data.notes, *(note for note, applies in notes.items() if applies))
