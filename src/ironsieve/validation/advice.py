"""What a validation comes to, in sentences."""

from collections.abc import Iterator, Sequence

from ironsieve.report.view import in_words, percent
from ironsieve.validation.result import ALL, NO_PORTS, RANDOM, Trial

_NOTABLE_RISE = 1.1


def recommend(trials: Sequence[Trial], reach: float, budget: float | None) -> Trial:
    """Choose the smallest set within reach of the best that keeps to the budget; of equal sizes, the better."""
    allowed = _allowed(trials, budget)
    bar = _best(allowed).scores.main - reach
    close = (trial for trial in allowed if trial.scores.main >= bar)
    return min(close, key=lambda trial: (trial.size, -trial.scores.main))


def _allowed(trials: Sequence[Trial], budget: float | None) -> list[Trial]:
    """List the sets within the budget of false alarms or, if none is, those with the fewest."""
    real = [trial for trial in trials if trial.method != RANDOM]
    if budget is None:
        return real
    most = max(budget, min(map(_false_alarms, real)))
    return [trial for trial in real if _false_alarms(trial) <= most]


def advice(
    trials: Sequence[Trial],
    chosen: Trial,
    reach: float,
    budget: float | None,
    ports: Sequence[object],
    untested: Sequence[object],
) -> tuple[str, ...]:
    """Say which set to use, and what to beware of."""
    best = _best(_allowed(trials, budget))
    everything = next(trial for trial in trials if trial.method == ALL)
    measure = chosen.scores.main_name
    within = "" if budget is None else " that the budget allows"
    if chosen.is_selection:
        rank = f"the best{within}"
        if chosen is not best:
            rank = f"within {reach:g} of {rank} ({best.title}, {_score(best)})"
        sentences = [
            f"Use {chosen.title} features: {measure} {_score(chosen)}, {rank}. "
            f"All {everything.size:.0f} give {_score(everything)}.",
            f"They are {', '.join(map(str, chosen.features))}." if chosen.features else "It picks nothing.",
        ]
    else:
        sentences = [
            f"Keep {chosen.method} features: no selection{within} comes within {reach:g} of the best {measure}, "
            f"{_score(best)}."
        ]
    sentences += _on_false_alarms(chosen, everything, budget)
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
        sentences.append(f"Mostly missed by {chosen.title} features: {in_words(missed)}.")
    if untested:
        sentences.append(
            f"Never tested, so these scores say nothing about them: {', '.join(map(str, untested))}."
        )
    if ports:
        without = next(trial for trial in trials if trial.method == ALL + NO_PORTS)
        sentences.append(
            f"An attacker can often choose the port. Without {in_words(ports)}, all features give {_score(without)} "
            f"in the place of {_score(everything)}."
        )
    return tuple(sentences)


def _on_false_alarms(chosen: Trial, everything: Trial, budget: float | None) -> Iterator[str]:
    rate = _false_alarms(chosen)
    if budget is not None and rate > budget:
        yield f"No set keeps to the budget of {percent(budget)} false alarms. This one comes closest, with {rate:.2%}."
    elif budget is not None:
        yield f"Its {rate:.2%} false alarms keep to the budget of {percent(budget)}."
    if rate > _NOTABLE_RISE * _false_alarms(everything):
        remedy = " A false-alarm budget (--false-alarm-budget) rules such sets out." * (budget is None)
        yield f"It raises false alarms from {_false_alarms(everything):.2%}, with all features, to {rate:.2%}.{remedy}"


def _false_alarms(trial: Trial) -> float:
    return trial.scores.false_alarm_rate or 0.0


def _best(trials: Sequence[Trial]) -> Trial:
    return max(trials, key=lambda trial: (trial.scores.main, -trial.size))


def _score(trial: Trial) -> str:
    return f"{trial.scores.main:.3f}"
