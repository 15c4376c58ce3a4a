"""The verb `validate`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Unpack

import numpy as np

from ironsieve.errors import InputError, check_number
from ironsieve.heldout.engine import BOOSTED, FOLDS, HeldOut
from ironsieve.heldout.scores import FALSE_ALARMS, false_alarm_rate
from ironsieve.parallel.threads import Workers
from ironsieve.progress import tracked, working
from ironsieve.report.page import Reported
from ironsieve.report.view import Result, View, percent
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options, takes_options
from ironsieve.selection.result import Selection
from ironsieve.selection.size import Size
from ironsieve.table.problem import Problem
from ironsieve.validation.advice import advice, recommend
from ironsieve.validation.feature_sets import (
    FeatureSet,
    feature_sets_for,
    picks_from,
    port_columns,
    problems_for,
)
from ironsieve.validation.pages import validation_page, validation_view
from ironsieve.validation.result import RANDOM, Comparison, Scores, Trial
from ironsieve.validation.rows import cases_for, harmless_class, listed
from ironsieve.validation.scoring import Columns, Examiner

_DEFAULT_METHODS = ("residual", "jmi", "cmim", "mrmr")
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Validation(Comparison, Result, Reported):
    """What `validate` returns. Print it for a table, or call `to_frame`, `to_dict` or `to_html`.

    Attributes:
        verdict: Sentences that say which features to use, and what to beware of.
        recommended: The trial that the verdict recommends. Its `features` are the names.
        trials: One for each method and k, for all features, and for the random sets. `trial` finds one.
        selection: The recommended set as a `Selection`, which `save` writes.
        scoring: The name of the score by which the trials are ranked.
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
    folds: int = FOLDS,
    benign: object = None,
    families: Any = None,
    shares: Mapping[Any, float] | None = None,
    false_alarms: float | None = None,
    false_alarm_budget: float | None = None,
    classifier: Any = BOOSTED,
    sample: int | None = 30_000,
    random_sets: int = 5,
    reach: float = 0.01,
    progress: bool = True,
    **shared: Unpack[Options],
) -> Validation:
    """Train a detector on each method's picks, on all features and on random sets, and test it on other rows.

    Args:
        methods: The selectors to try, each as `method` for `select`.
        k: One or several, each as for `select`. By default 3, 6, 12 and 24, or a method's own size.
        folds: How many parts the rows are tested in.
        test: Rows to test on in the place of cross-validation: (X, y), or from `read(path, like=table)`.
        benign: The harmless class; the others become one. By default it is 0 of 0 and 1, "normal" or "benign",
            and the classes stay as they are.
        families: The column, or the values, that give each row's kind of attack. By default the label as written.
        shares: The shares of classes or families expected in deployment. The test rows are weighed to match.
        false_alarms: The false-alarm rate at which you will run the detector. Unless `scoring` names another
            score, the sets are then ranked by their detection at that rate.
        false_alarm_budget: The highest such rate that you can afford, which does the same.
        classifier: "boosted", or scikit-learn's "forest", "tree", "logistic" (or "linear") or "bayes", or an
            estimator of your own. A numeric label takes a regressor.
        sample: The most rows of a fold that a model learns from and is tested on, or None for all. Rare families
            are kept whole. The methods select from all the training rows, and `test` rows are all used.
        random_sets: How many random sets of each size are tried.
        reach: How far below the best score the recommended set may be.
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
    check_number("reach", reach, 0)
    for name, rate in (("false_alarm_budget", false_alarm_budget), ("false_alarms", false_alarms)):
        if rate is not None and shared.get("scoring") is None:
            shared["scoring"] = f"detection@{rate}"
        check_number(name, rate or 0, 0, 1)
    named_rates = (false_alarms, false_alarm_budget, false_alarm_rate(shared.get("scoring")))
    rate = next((each for each in named_rates if each is not None), None)
    training, data, kinds, preparation, options = cases_for(X, y, shared, test, benign, families)
    if kinds.partition.levels > MOST_CLASSES:
        raise InputError(
            f"{kinds.partition.levels:,} classes or families are past the limit of {MOST_CLASSES:,}."
        )
    if data.regression and shares is not None:
        raise InputError("shares belong to classes, and this label is numeric.")
    assert training.schema
    in_traffic = rate is not None or training.schema.is_traffic
    rate = FALSE_ALARMS if rate is None else rate

    with Workers(options["jobs"]) as workers, working("Validating" if progress else None):
        whole = Problem(training, preparation, workers)
        if not whole.usable.any():
            raise InputError("Every column was set aside, so there is nothing to validate.")
        ports, weights = port_columns(whole, in_traffic), whole.sample.weights
        methods = listed("methods", _DEFAULT_METHODS if methods is None else methods)
        feature_sets = feature_sets_for(whole, methods, None if k is None else listed("k", k), options, ports)
        held_out = HeldOut(
            data,
            np.flatnonzero(whole.eligible).tolist(),
            workers,
            categorical=preparation.categorical,
            weights=None if weights is None else np.pad(weights, (0, data.rows - training.rows), "median"),
            classifier=classifier,
            folds=folds,
            strata=kinds.partition,
            most_rows=sample or data.rows,
            seed=preparation.seed,
        )
        # Probabilities are learned at the shares of the training rows, so other shares are judged by the labels.
        scorer = held_out.scorer(preparation.scoring or (None if shares is None else "f1_macro"))
        examiner = Examiner(
            held_out, kinds, scorer, rate, shares, sample if sample and test is None else data.rows
        )
        problems = problems_for(training, feature_sets, workers)
        selections = [
            each.procedure.selection(problem) for each, problem in zip(feature_sets, problems, strict=True)
        ]
        picks = [
            picks_from(data.take(fold.train), feature_sets, workers)
            if test is None
            else [selection.indices for selection in selections]
            for fold in tracked(held_out.folds, "Selecting in fold", len(held_out.folds))
        ]
        trials = _trials(whole, feature_sets, selections, picks, examiner, random_sets)
    chosen = recommend(trials, reach)
    is_sampled = sample is not None and any(len(fold.train) > sample for fold in held_out.folds)
    study = Validation(
        selection=selections[trials.index(chosen)],
        design=_design(held_out, "test" if test is not None else options["split"], shares),
        scoring=scorer.name,
        folds=len(held_out.folds),
        is_traffic=in_traffic,
        rows=training.rows,
        tested_rows=len(examiner.rows),
        benign=harmless_class(training),
        false_alarms=rate,
        verdict=(),
        untested=examiner.untested,
        recommended=chosen,
        trials=tuple(trials),
        set_aside=tuple(whole.set_aside),
        notes=training.notes + _notes(held_out, in_traffic, test is not None, sample if is_sampled else None),
    )
    return replace(study, verdict=advice(study, reach, list(map(data.features.name, ports))))


def _trials(
    whole: Problem,
    feature_sets: Sequence[FeatureSet],
    selections: Sequence[Selection],
    picks: Sequence[Sequence[list[int]]],
    examiner: Examiner,
    draws: int,
) -> list[Trial]:
    """Score each feature set, of which `picks` has the columns in each fold, and then random sets of their sizes."""
    picked: list[Columns] = [tuple(map(frozenset, in_folds)) for in_folds in zip(*picks, strict=True)]
    sizes = [fmean(map(len, in_folds)) for in_folds in picked]
    counts = [
        None if each.takes_all or not draws else round(size)
        for each, size in zip(feature_sets, sizes, strict=True)
    ]
    usable = np.flatnonzero(whole.usable)

    def at_random(count: int, draw: int) -> Columns:
        random = np.random.default_rng([whole.preparation.seed, draw, count])
        return (frozenset(random.permutation(usable)[:count].tolist()),) * len(picks)

    drawn = {count: [at_random(count, draw) for draw in range(draws)] for count in counts if count}
    found = examiner.examine([*picked, *(columns for sets in drawn.values() for columns in sets)])
    by_chance = {count: [found[columns][0] for columns in sets] for count, sets in sorted(drawn.items())}
    trials = []
    for each, selection, columns, size, count in zip(
        feature_sets, selections, picked, sizes, counts, strict=True
    ):
        times = Counter(dict.fromkeys(selection.indices, 0))
        times.update(column for in_fold in columns for column in sorted(in_fold))
        trials.append(
            Trial(
                each.name,
                each.k,
                len(selection) if each.takes_all else size,
                found[columns][0],
                tuple(selection.names),
                found[columns][1],
                tuple(scores.score for scores in by_chance.get(count or 0, ())),
                tuple((whole.data.features.name(column), folds) for column, folds in times.most_common()),
            )
        )
    return trials + [_mean_trial(count, scores) for count, scores in by_chance.items()]


def _mean_trial(size: int, draws: list[Scores]) -> Trial:
    known = ([value for value in values if value is not None] for values in zip(*draws, strict=True))
    means = Scores._make(fmean(values) if values else None for values in known)
    return Trial(RANDOM, size, size, means, random_scores=tuple(each.score for each in draws))


def _design(held_out: HeldOut, split: object, shares: Mapping[Any, float] | None) -> str:
    folds, grouped = len(held_out.folds), held_out.data.sources and split == "stratified"
    rows = {
        "test": "on the test rows",
        "stratified": f"in {folds} stratified folds",
        "group": f"in {folds} folds that keep each group whole",
        "time": f"on {folds} periods, each after its training rows",
        "family": f"on each of {folds} families of attacks after training on the others",
    }.get("group" if grouped else str(split), f"in the {folds} folds of {type(split).__name__}")
    weighed = ", ".join(f"{name} {percent(share)}" for name, share in (shares or {}).items())
    return f"The model is {held_out.detector.name}, tested {rows}{f', weighed to {weighed}' * bool(weighed)}."


def _notes(held_out: HeldOut, in_traffic: bool, tested_apart: bool, sample: int | None) -> tuple[str, ...]:
    repeats = sum(fold.repeats for fold in held_out.folds)
    lacks_benign = in_traffic and held_out.benign is None and not held_out.data.regression
    notes = {
        f"Left out {repeats:,} test row(s) whose features repeat those of a training row.": repeats,
        "No class is known to be benign, so there are no detection rates. Name it with --benign.": lacks_benign,
        "The recommendation is chosen by its score on the test rows, which so flatters it a little.": tested_apart,
        f"Each model learned from a sample of {sample or 0:,} rows, so one on all rows may do better. "
        "--sample sets that number, which also limits the rows that each fold tests.": sample,
    }
    return tuple(note for note, applies in notes.items() if applies)
