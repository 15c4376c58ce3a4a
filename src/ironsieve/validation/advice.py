"""What a validation comes to, in sentences."""

from collections.abc import Sequence

from ironsieve.report.view import in_words
from ironsieve.validation.result import ALL, NO_PORTS, RANDOM, Comparison, Trial

_NOTABLE_RISE = 1.1


def recommend(trials: Sequence[Trial], reach: float) -> Trial:
    """Choose the smallest set within reach of the best; of equal sizes, the better."""
    bar = _best(trials).scores.score - reach
    close = (trial for trial in trials if trial.method != RANDOM and trial.scores.score >= bar)
    return min(close, key=lambda trial: (trial.size, -trial.scores.score))


def advice(study: Comparison, reach: float, ports: Sequence[object]) -> tuple[str, ...]:
    """Say which set to use, and what to beware of."""
    trials, chosen, best, everything = study.trials, study.recommended, _best(study.trials), study.trial(ALL)
    if chosen.is_selection:
        rank = (
            "the best" if chosen is best else f"within {reach:g} of the best ({best.title}, {_score(best)})"
        )
        sentences = [
            f"Use {chosen.title} features: it scores {_score(chosen)} ({study.scoring}), {rank}. "
            f"All {len(everything.features):,} give {_score(everything)}.",
            f"They are {', '.join(map(str, chosen.features))}." if chosen.features else "It picks nothing.",
        ]
    else:
        sentences = [
            f"Keep all features{chosen.method.removeprefix(ALL)}: no selection comes within {reach:g} of the best "
            f"score, {_score(best)} ({study.scoring})."
        ]
    rate, with_all = (trial.scores.false_alarm_rate or 0 for trial in (chosen, everything))
    if study.is_traffic and rate > _NOTABLE_RISE * with_all and not study.scoring.startswith("detection"):
        sentences.append(
            f"It raises false alarms from {with_all:.2%}, with all features, to {rate:.2%}. To rank the sets at a "
            "rate that you can afford, name it with --false-alarms."
        )
    weak = [trial for trial in trials if trial.random_sets_beaten not in (None, len(trial.random_scores))]
    if any(trial is chosen for trial in weak):
        sentences.append(
            f"{chosen.title} is no better than random sets of its size, the best of which gives "
            f"{max(chosen.random_scores):.3f}."
        )
    if others := [trial.title for trial in weak if trial is not chosen]:
        sentences.append(f"No better than random sets of the same size: {in_words(others)}.")
    if missed := [
        f"{each.name} ({each.right:,} of {each.rows:,})" for each in chosen.classes if each.recall.high < 0.5
    ]:
        sentences.append(f"Mostly missed by the recommended features: {in_words(missed)}.")
    if study.untested:
        sentences.append(
            f"Never tested, so these scores say nothing about them: {', '.join(map(str, study.untested))}."
        )
    if ports:
        without = study.trial(ALL + NO_PORTS)
        sentences.append(
            f"An attacker can often choose the port. Without {in_words(ports)}, all features give {_score(without)} "
            f"in the place of {_score(everything)}."
        )
    return tuple(sentences)


def _best(trials: Sequence[Trial]) -> Trial:
    real = (trial for trial in trials if trial.method != RANDOM)
    return max(real, key=lambda trial: (trial.scores.score, -trial.size))


def _score(trial: Trial) -> str:
    return f"{trial.scores.score:.3f}"
