"""What a validation comes to, in sentences."""

from collections.abc import Sequence

from ironsieve.results.validation import ALL, RANDOM, Trial

NO_PORTS = " without ports"
_MOST_NAMED = 8


def recommend(trials: Sequence[Trial], reach: float) -> Trial:
    """The smallest set within reach of the best macro F1; of equal sizes, the better."""
    bar = _best(trials).scores.macro_f1 - reach
    close = (trial for trial in trials if trial.method != RANDOM and trial.scores.macro_f1 >= bar)
    return min(close, key=lambda trial: (trial.size, -trial.scores.macro_f1))


def advice(trials: Sequence[Trial], chosen: Trial, reach: float, ports: Sequence[object]) -> tuple[str, ...]:
    best, everything = _best(trials), next(trial for trial in trials if trial.method == ALL)
    if chosen.is_selection:
        rank = "the best" if chosen is best else f"within {reach:g} of the best ({best.title}, {_f1(best)})"
        sentences = [
            f"Use {chosen.title} features: macro F1 {_f1(chosen)}, {rank}. "
            f"All {everything.size:.0f} give {_f1(everything)}.",
            f"They are {', '.join(map(str, chosen.features))}." if chosen.features else "It picks nothing.",
        ]
    else:
        sentences = [
            f"Keep {chosen.method} features: no selection comes within {reach:g} of the best macro F1, {_f1(best)}."
        ]
    weak = [trial for trial in trials if trial.random_sets_beaten not in (None, len(trial.random_f1))]
    if any(trial is chosen for trial in weak):
        sentences.append(
            f"That is no better than random sets of its size, the best of which gives {max(chosen.random_f1):.3f}."
        )
    if others := [trial.title for trial in weak if trial is not chosen]:
        sentences.append(f"No better than random sets of the same size: {_some(others)}.")
    if missed := [
        f"{each.name} ({each.right:,} of {each.rows:,})" for each in chosen.classes if each.recall.high < 0.5
    ]:
        sentences.append(f"Mostly missed by {chosen.title} features: {_some(missed)}.")
    if ports:
        without = next(trial for trial in trials if trial.method == ALL + NO_PORTS)
        sentences.append(
            f"An attacker can often choose the port. Without {_some(ports)}, all features give {_f1(without)} "
            f"in the place of {_f1(everything)}."
        )
    return tuple(sentences)


def _best(trials: Sequence[Trial]) -> Trial:
    return max(
        (trial for trial in trials if trial.method != RANDOM),
        key=lambda trial: (trial.scores.macro_f1, -trial.size),
    )


def _f1(trial: Trial) -> str:
    return f"{trial.scores.macro_f1:.3f}"


def _some(names: Sequence[object]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(map(str, names[:_MOST_NAMED])) + more
