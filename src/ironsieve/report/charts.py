"""What the charts of a report show, and axes that fit it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ironsieve.results.audit import NO_DEFENCE, Findings
from ironsieve.results.poison import Mistakes
from ironsieve.results.view import percent


class Bar(NamedTuple):
    """One bar: shares by name, which are stacked. A `heading` starts a group of bars."""

    label: str
    parts: dict[str, float]
    heading: str = ""


def axis(values: Iterable[float]) -> list[float]:
    """Find three to six round ticks that span the values."""
    values = list(values)
    low, high = min(values), max(values)
    span = high - low if high - low > 1e-9 else abs(high) / 10 or 0.1
    unit = 10 ** math.floor(math.log10(span / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 4 * unit * factor >= span * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    first -= max(0, 2 - (last - first)) * (low > 0)
    return [round(tick * step, 12) for tick in range(first, max(last, first + 2) + 1)]


def mistake_bar(label: str, mistakes: Mistakes, heading: str = "") -> Bar:
    """Stack missed attacks and false alarms or, without a benign class, show the error."""
    if mistakes.missed_attacks is None:
        return Bar(label, {"error": mistakes.error}, heading)
    rates = {"missed attacks": mistakes.missed_attacks, "false alarms": mistakes.false_alarms or 0}
    return Bar(label, rates, heading)


def audit_bars(findings: Findings) -> list[Bar]:
    """Show the worst case beside clean rows and the worst control, and then each defence beside none."""
    worst = findings.worst
    controls = (findings.outcome(worst.method, control, worst.ratio) for control in findings.controls)
    control = max(controls, key=lambda outcome: outcome.harm.mean)
    heading = f"The worst case: {worst.method.upper()}, with {percent(worst.ratio)} added rows"
    bars = [
        mistake_bar("No poison", worst.before, heading),
        mistake_bar("Crude poison", control.mistakes),
        *[mistake_bar("Planned attack", worst.after)] * (worst.attack not in findings.controls),
    ]
    for each in findings.defences:
        heading = f"Defences for {each.method.upper()}, attacked with {percent(each.ratio)} added rows"
        bars.append(mistake_bar(each.title, each.after, heading * (each.name == NO_DEFENCE)))
    return bars
