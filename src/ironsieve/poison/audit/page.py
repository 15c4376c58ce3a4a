"""The HTML report of an audit."""

from ironsieve.poison.attacks.result import Mistakes
from ironsieve.poison.audit.result import NO_DEFENCE, Findings
from ironsieve.report.charts import Bar
from ironsieve.report.page import render
from ironsieve.report.view import percent


def audit_page(findings: Findings) -> str:
    """Lay an audit out as one HTML page."""
    papers = [ratio for ratio in findings.ratios if ratio in (0.01, 0.05, 0.1, 0.2)]
    return render(
        "audit.html",
        audit=findings,
        chart=audit_bars(findings),
        outcomes={(each.method, each.attack, each.ratio): each for each in findings.outcomes},
        tabled=papers if len(papers) == 4 and len(findings.ratios) > 6 else findings.ratios,
    )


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
