"""An audit's outcomes in plain words: first the harm, and last what to do."""

from collections.abc import Iterator

from ironsieve.poison.audit.result import DEFENCES, NO_DEFENCE, Figures, Outcome
from ironsieve.report.estimate import Estimate
from ironsieve.report.view import in_words, percent, signed_points

_SLIGHT_HARM = 0.01
_SLIGHT_CHANGE = 0.1
"""A fall in Kuncheva's index that is too small to speak of."""


def verdict(figures: Figures) -> tuple[str, ...]:
    """Give the answer, the sentences that support it, and the advice."""
    return (_answer(figures), _scope(figures), *_support(figures), _advice(figures))


def _scope(figures: Figures) -> str:
    """Say which selections were attacked, since a plain one need not be among them."""
    k = figures.selections[0].basis.settings.options.get("k")
    scope = f"The selections under attack were those of {', '.join(figures.methods)}, with k={k!r}."
    if "residual" in figures.methods and k in (None, "auto"):
        return scope
    return (
        f"{scope} This says nothing about a plain select, which uses residual and is far slower to attack. Audit that "
        'with methods="residual", k="auto" (--method residual -k auto).'
    )


def _is_slight(figures: Figures) -> bool:
    """Whether the harm of every case is clearly under one point."""
    return all(outcome.harm.high < _SLIGHT_HARM for outcome in _poisoned(figures))


def _is_clear(figures: Figures) -> bool:
    return figures.worst.harm.low > 0 and not _is_slight(figures)


def _interval(estimate: Estimate) -> str:
    mean, low, high = map(signed_points, estimate)
    return f"{mean} points, 95% interval {low} to {high}"


def _answer(figures: Figures) -> str:
    worst, change = figures.worst, figures.change
    case = (
        f"With {percent(worst.ratio)} added rows against {worst.method.upper()}, "
        f"{worst.before.changing_to(worst.after)}"
    )
    if _is_clear(figures):
        return f"Yes, added rows can harm the detector. {case}."
    if change.low > 0 and _is_slight(figures):
        return "Yes, but with little harm: added rows change the features, and no attack tried cost a point of error."
    if change.low > 0:
        return f"Yes, but the harm is inconclusive: added rows change the features, at an uncertain cost. {case}."
    if _is_slight(figures) and change.high < _SLIGHT_CHANGE:
        return (
            f"No attack tried, with up to {percent(max(figures.ratios))} added rows, harmed the detector or "
            "changed the features much. That is no proof that none can."
        )
    if _is_slight(figures):
        return (
            "No attack tried cost a point of error, which is no proof that none can. Whether they change the "
            "features more than honest rows do is inconclusive."
        )
    return f"Inconclusive: the splits disagree too much to say whether added rows harm the detector. {case}."


def _support(figures: Figures) -> Iterator[str]:
    worst = figures.worst
    yield (
        f"The attack '{worst.attack}' costs {_interval(worst.harm)}. It was the worst of "
        f"{worst.cases} cases on a split of its own, so choosing it does not inflate these figures."
    )
    highest = max(_poisoned(figures), key=lambda outcome: outcome.harm.mean)
    if highest.harm.mean > worst.harm.mean + _SLIGHT_HARM:
        yield (
            f"'{highest.attack}' against {highest.method.upper()} at {percent(highest.ratio)} measured higher "
            f"({_interval(highest.harm)}), which may partly be luck."
        )
    if _is_clear(figures) and worst.clear_from is not None and worst.clear_from < worst.ratio:
        yield f"The harm is already clear with {percent(worst.clear_from)} added rows."
    if worst.beyond_controls and not _is_slight(figures):
        lead = worst.beyond_controls
        relation = "clearly more harm than" if lead.low > 0 else "not clearly do more harm than"
        yield f"That attack does {relation} the worst control on the same splits (by {_interval(lead)})."
    if figures.change.low > 0:
        changed = min(_poisoned(figures), key=lambda outcome: outcome.similarity_kuncheva.mean)
        yield (
            f"At {percent(changed.ratio)}, '{changed.attack}' replaces about {_replaced(figures, changed)} features "
            f"that {changed.method.upper()} picks."
        )
    if wrong := [each for each in _poisoned(figures) if _is_consistently_wrong(figures, each)]:
        first = min(wrong, key=lambda outcome: outcome.ratio)
        yield (
            f"A stability check would not notice: {first.method.upper()} under {first.attack} at "
            f"{percent(first.ratio)} picks nearly the same wrong features from every resample."
        )


def _advice(figures: Figures) -> str:
    if _is_slight(figures):
        methods = in_words(map(str.upper, figures.methods))
        return f"What to do: keep the picks of {methods}, and run `ironsieve check` on new rows before you retrain."
    more = "" if _is_clear(figures) else "run the audit with more --repeats for a firm answer. Meanwhile, "
    defences = [each for each in figures.defences if each.name != NO_DEFENCE]
    if not defences:
        return f"What to do: {more}{DEFENCES['update'].advice}. This audit did not measure that defence."
    undefended = figures.defences[0]
    if undefended.harm.high < _SLIGHT_HARM and undefended.method != figures.worst.method:
        return (
            f"What to do: {more}select with {undefended.method.upper()} and not {figures.worst.method.upper()}. "
            f"With {percent(undefended.ratio)} added rows, the harm to it was under one point."
        )
    best = min(defences, key=lambda each: each.after.loss)
    if best.saving.mean <= 0:
        return f"What to do: {more}limit who can add rows, since no defence that was tried made the detector better."
    doubt = "" if best.saving.low > 0 else " The splits disagree on the size of that gain."
    return (
        f"What to do: {more}{DEFENCES[best.name].advice}. Under attack with {percent(best.ratio)} added rows, "
        f"{undefended.after.changing_to(best.after)}.{doubt}"
    )


def _poisoned(figures: Figures) -> list[Outcome]:
    return [outcome for outcome in figures.outcomes if outcome.ratio and outcome.attack != "clean"]


def _is_consistently_wrong(figures: Figures, outcome: Outcome) -> bool:
    """Far from the clean selection, yet nearly as steady over bootstraps as that one is."""
    steady = max(0.5, 0.9 * figures.outcome(outcome.method).consistency_kuncheva.mean)
    return outcome.similarity_kuncheva.mean <= 0.5 and outcome.consistency_kuncheva.mean >= steady


def _replaced(figures: Figures, outcome: Outcome) -> str:
    k = len(figures.selections[figures.methods.index(outcome.method)])
    jaccard = outcome.similarity_jaccard.mean
    return f"{max(1, round(k * (1 - jaccard) / (1 + jaccard)))} of the {k}"
