"""An audit's outcomes in plain words."""

from collections.abc import Iterator

from ironsieve.results.audit import Findings, Outcome
from ironsieve.results.view import percent


def beats_controls(findings: Findings, outcome: Outcome) -> bool:
    """Its whole interval lies below the similarity under the most harmful control."""
    return outcome.similarity_kuncheva.high < worst_control(findings, outcome).similarity_kuncheva.mean


def worst_control(findings: Findings, outcome: Outcome) -> Outcome:
    controls = (findings.outcome(outcome.method, control, outcome.ratio) for control in findings.controls)
    return min(controls, key=lambda control: control.similarity_kuncheva.mean)


def is_consistently_wrong(findings: Findings, outcome: Outcome) -> bool:
    """Far from the clean selection, yet nearly as steady over bootstraps as that one is."""
    steady = max(0.5, 0.9 * findings.outcome(outcome.method).consistency_kuncheva.mean)
    return outcome.similarity_kuncheva.mean <= 0.5 and outcome.consistency_kuncheva.mean >= steady


def verdict(findings: Findings) -> tuple[str, ...]:
    return tuple(_sentences(findings))


def _sentences(findings: Findings) -> Iterator[str]:
    poisoned = [outcome for outcome in findings.outcomes if outcome.ratio and outcome.attack != "clean"]
    harmful = [
        outcome
        for outcome in poisoned
        if outcome.similarity_kuncheva.high
        < findings.outcome(outcome.method, "clean", outcome.ratio).similarity_kuncheva.mean
    ]
    if not harmful:
        yield (
            f"No attack tried, with up to {percent(max(findings.ratios))} added rows, clearly changed the features "
            "more than honest rows do. That is no proof that none can."
        )
        return
    first = min(harmful, key=lambda outcome: (outcome.ratio, outcome.similarity_kuncheva.mean))
    yield (
        f"Yes, someone who can add rows can change these features. With {percent(first.ratio)} added rows, "
        f"{first.attack} replaces about {_replaced(findings, first)} that {first.method.upper()} picks."
    )
    for method in findings.methods:
        worst = min(
            (each for each in poisoned if each.method == method),
            key=lambda each: each.similarity_kuncheva.mean,
        )
        control = worst_control(findings, worst)
        beside = (
            "which is only a control"
            if worst.control
            else f"{'clearly' if beats_controls(findings, worst) else 'not clearly'} worse than the worst control "
            f"({control.attack}, {control.similarity_kuncheva.mean:.2f})"
        )
        yield (
            f"{method.upper()} suffers most under {worst.attack} at {percent(worst.ratio)}: similarity "
            f"{worst.similarity_kuncheva.mean:.2f}, {beside}. Accuracy goes from "
            f"{worst.accuracy_before.mean:.1%} to {worst.accuracy_after.mean:.1%}."
        )
    wrong: dict[str, list[str]] = {}
    for outcome in poisoned:
        if is_consistently_wrong(findings, outcome):
            wrong.setdefault(f"{outcome.method.upper()} under {outcome.attack}", []).append(
                percent(outcome.ratio)
            )
    if wrong:
        cases = "; ".join(f"{case} at {', '.join(ratios)}" for case, ratios in wrong.items())
        yield f"Consistently wrong, so that a stability check would pass: {cases}."


def _replaced(findings: Findings, outcome: Outcome) -> str:
    k, jaccard = (
        len(findings.selections[findings.methods.index(outcome.method)]),
        outcome.similarity_jaccard.mean,
    )
    return f"{max(1, round(k * (1 - jaccard) / (1 + jaccard)))} of the {k}"
