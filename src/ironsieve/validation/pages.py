"""A validation as tables, and as a page."""

import math
from itertools import groupby

from ironsieve.report.charts import Bar
from ironsieve.report.page import render
from ironsieve.report.view import GAP, Grid, Sentence, View, decimals, percent
from ironsieve.validation.result import ALL, NO_PORTS, RANDOM, ClassResult, Comparison, Scores, Trial


def validation_view(study: Comparison) -> View:
    """Lay a validation out for a terminal or a notebook."""
    view: View = [Sentence(_summary(study)), _trial_grid(study), GAP]
    if study.recommended.classes:
        title = Sentence(f"By class, for the recommended set ({study.recommended.title}):")
        view += [title, _class_grid(study, study.recommended), GAP]
    view += [Sentence(_about_picks(study), wraps=True), GAP] * (study.folds > 1)
    return view + [Sentence(sentence, wraps=True) for sentence in study.verdict]


def validation_page(study: Comparison) -> str:
    """Lay a validation out as one HTML page."""
    # Random sets are often so much worse that their line would flatten all the others.
    methods = list(dict.fromkeys(trial.method for trial in study.trials if trial.method != RANDOM))
    largest = max(trial.size for trial in study.trials if not trial.has_every_feature)
    right = 4 * max(1, math.ceil(largest / 4))  # The axis has four steps.
    measures = _measures(study)
    charts = {
        measures[name][0]: [_line(study, method, name, right) for method in methods]
        for name in ("score", "macro_f1", "detection_at_fixed_rate", "false_alarm_rate")
        if name in measures and all(getattr(trial.scores, name) is not None for trial in study.trials)
    }
    return render(
        "validation.html",
        study=study,
        about=_summary(study),
        methods=methods,
        picks=_about_picks(study) * (study.folds > 1),
        charts=charts,
        chart=_bars(study),
        right=right,
        trials=_trial_grid(study),
        classes=[(trial, _class_grid(study, trial)) for trial in study.trials if trial.classes],
    )


def _bars(study: Comparison) -> list[Bar]:
    """Show the mistakes of the recommended set, of each other method's nearest size, of random sets and of all."""
    chosen = study.recommended
    nearest: dict[str, Trial] = {}
    for trial in sorted(study.trials, key=lambda trial: (trial is not chosen, abs(trial.size - chosen.size))):
        if not trial.method.endswith(NO_PORTS) or trial is chosen:
            nearest.setdefault(trial.method, trial)

    def parts(scores: Scores) -> dict[str, float]:
        if study.is_traffic and scores.detection_rate is not None:
            return {"missed attacks": 1 - scores.detection_rate, "false alarms": scores.false_alarm_rate or 0}
        return {"error": 1 - (scores.accuracy or 0)} if scores.r2 is None else {"unexplained": 1 - scores.r2}

    return [
        Bar(trial.title + " (recommended)" * (trial is chosen), parts(trial.scores))
        for trial in sorted(nearest.values(), key=lambda trial: trial.method in (ALL, RANDOM))
    ]


def _line(study: Comparison, method: str, measure: str, right: int) -> list[tuple[float, float]]:
    """Plot one method's scores against its sizes. All features are a level line, and one size is a short dash."""
    trials = [trial for trial in study.trials if trial.method == method]
    points = sorted((trial.size, getattr(trial.scores, measure)) for trial in trials)
    (size, value), last = points[0], points[-1][0]
    if trials[0].has_every_feature:
        return [(0, value), (right, value)]
    return points if last > size else [(size - right / 50, value), (size + right / 50, value)]


def _summary(study: Comparison) -> str:
    benign = f" Benign is {study.benign!r}." * (study.is_traffic and study.benign is not None)
    return f"{study.rows:,} rows, {study.tested_rows:,} tested. {study.design}{benign}"


def _about_picks(study: Comparison) -> str:
    """Say how often each column was picked, by the recommended selection or else by the best."""
    selections = (trial for trial in study.trials if trial.is_selection)
    shown = max(selections, key=lambda trial: (trial is study.recommended, trial.scores.score))
    times = groupby(shown.picked, key=lambda pair: pair[1])
    parts = [f"In {count}: {', '.join(str(name) for name, _ in pairs)}." for count, pairs in times]
    return f"In how many of the {study.folds} folds {shown.title} picked each column. {' '.join(parts) or 'None.'}"


def _measures(study: Comparison) -> dict[str, tuple[str, str]]:
    """Give the title and the format of each score that is worth showing."""
    of_traffic = {
        "detection_rate": ("detected", ".3f"),
        "false_alarm_rate": ("false alarms", ".4f"),
        "detection_at_fixed_rate": (f"detected at {percent(study.false_alarms)}", ".3f"),
        "precision": ("precision", ".3f"),
    }
    measures = {
        "score": ("score", ".3f"),
        "macro_f1": ("macro F1", ".3f"),
        "accuracy": ("accuracy", ".3f"),
        **(of_traffic if study.is_traffic else {}),
        "r2": ("R²", ".3f"),
        "root_mean_squared_error": ("RMS error", ".4g"),
        "mean_absolute_error": ("mean error", ".4g"),
        "training_seconds": ("train s", ".2f"),
        "prediction_microseconds": ("us/row", ".1f"),
    }
    return {
        name: measure
        for name, measure in measures.items()
        if any(getattr(trial.scores, name) is not None for trial in study.trials)
    }


def _trial_grid(study: Comparison) -> Grid:
    known = _measures(study)

    def cell(trial: Trial, name: str) -> str:
        value = getattr(trial.scores, name)
        return "-" if value is None else format(value, known[name][1])

    rows = [
        (
            trial.method + " *" * (trial is study.recommended),
            f"{round(trial.size, 1):g}" + " (auto)" * (trial.k == "auto"),
            *(cell(trial, name) for name in known),
            "-"
            if trial.random_sets_beaten is None
            else f"{trial.random_sets_beaten} of {len(trial.random_scores)}",
        )
        for trial in study.trials
    ]
    return Grid(("method", "k", *(title for title, _ in known.values()), "beats random"), rows, left=(0,))


def _class_grid(study: Comparison, trial: Trial) -> Grid:
    flags = study.is_traffic and study.benign is not None

    def cells(own: ClassResult, with_all: ClassResult) -> tuple[object, ...]:
        return (
            f"{'(missing)' if own.name is None else own.name}{' (unseen)' * own.unseen}",
            f"{own.rows:,}",
            f"{own.right:,}",
            decimals(own.recall.mean, 3),
            f"{own.recall.low:.2f} to {own.recall.high:.2f}",
            decimals(with_all.recall.mean, 3),
            *[f"{own.flagged or 0:,}"] * flags,
            decimals(own.information_kept, 2),
        )

    header = (
        "class",
        "rows",
        "right",
        "recall",
        "95% interval",
        "with all",
        *["flagged"] * flags,
        "information kept",
    )
    return Grid(header, list(map(cells, trial.classes, study.trial(ALL).classes)), left=(0,))
