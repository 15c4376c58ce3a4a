"""A validation as tables, and as a page."""

from functools import partial

from ironsieve.report.page import render
from ironsieve.results.validation import ALL, ClassResult, Comparison, Trial
from ironsieve.results.view import GAP, Grid, Sentence, View, decimals, percent

_share = partial(decimals, digits=3)


def validation_view(study: Comparison) -> View:
    return [
        Sentence(_summary(study)),
        _trial_grid(study),
        GAP,
        Sentence(f"By class, for {study.recommended.title} features:"),
        _class_grid(study, study.recommended),
        GAP,
        *(Sentence(sentence, wraps=True) for sentence in study.verdict),
    ]


def validation_page(study: Comparison) -> str:
    methods = list(dict.fromkeys(trial.method for trial in study.trials))
    sizes = [trial.size for trial in study.trials if not trial.method.startswith(ALL) or trial.is_selection]
    right = 4 * max(1, -(-int(max(sizes) + 0.999) // 4))
    titles = {
        "macro_f1": "Macro F1",
        "detection_rate": "Detection rate",
        "detection_at_fixed_rate": f"Detection at {percent(study.false_alarms)} false alarms",
        "false_alarm_rate": "False-alarm rate",
    }
    charts = {
        title: [_line(study, method, measure, right) for method in methods]
        for measure, title in titles.items()
        if all(getattr(trial.scores, measure) is not None for trial in study.trials)
    }
    return render(
        "validation.html",
        study=study,
        about=_summary(study),
        methods=methods,
        charts=charts,
        right=right,
        trials=_trial_grid(study),
        classes=[(trial, _class_grid(study, trial)) for trial in study.trials if trial.classes],
    )


def _line(study: Comparison, method: str, measure: str, right: int) -> list[tuple[float, float]]:
    """All features are a level line. One size alone is a short dash."""
    points = sorted(
        (trial.size, getattr(trial.scores, measure)) for trial in study.trials if trial.method == method
    )
    (size, value), last = points[0], points[-1][0]
    if method.partition(" without ")[0] == ALL:
        return [(0, value), (right, value)]
    return points if last > size else [(size - right / 50, value), (size + right / 50, value)]


def _summary(study: Comparison) -> str:
    benign = "" if study.benign is None else f" Benign is {study.benign!r}."
    return f"{study.rows:,} rows, {study.tested_rows:,} tested. {study.design}{benign}"


def _trial_grid(study: Comparison) -> Grid:
    header = (
        "method", "k", "macro F1", "accuracy", "detected", "false alarms", f"detected at {percent(study.false_alarms)}",
        "precision", "train s", "us/row", "beats random",
    )  # fmt: skip
    rows = [
        (
            trial.method + " *" * (trial is study.recommended),
            f"{round(trial.size, 1):g}" + " (auto)" * (trial.k == "auto"),
            *map(_share, (trial.scores.macro_f1, trial.scores.accuracy, trial.scores.detection_rate)),
            decimals(trial.scores.false_alarm_rate),
            *map(_share, (trial.scores.detection_at_fixed_rate, trial.scores.precision)),
            f"{trial.scores.training_seconds:.2f}",
            f"{trial.scores.prediction_microseconds:.1f}",
            "-"
            if trial.random_sets_beaten is None
            else f"{trial.random_sets_beaten} of {len(trial.random_f1)}",
        )
        for trial in study.trials
    ]
    return Grid(header, rows, left=(0,))


def _class_grid(study: Comparison, trial: Trial) -> Grid:
    def cells(own: ClassResult, with_all: ClassResult) -> tuple[object, ...]:
        return (
            f"{'(missing)' if own.name is None else own.name}{' (unseen)' * own.unseen}",
            f"{own.rows:,}",
            f"{own.right:,}",
            _share(own.recall.mean),
            f"{own.recall.low:.2f} to {own.recall.high:.2f}",
            _share(with_all.recall.mean),
            "-" if own.flagged is None else f"{own.flagged:,}",
            decimals(own.information_kept, 2),
        )

    header = ("class", "rows", "right", "recall", "95% interval", "with all", "flagged", "information kept")
    return Grid(header, list(map(cells, trial.classes, study.trial(ALL).classes)), left=(0,))
