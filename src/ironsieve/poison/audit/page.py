"""The HTML report of an audit."""

from ironsieve.poison.audit.result import NO_DEFENCE, Figures
from ironsieve.report.charts import Bar
from ironsieve.report.page import render
from ironsieve.report.view import percent


def audit_page(figures: Figures) -> str:
    """Lay an audit out as one HTML page."""
    papers = [ratio for ratio in figures.ratios if ratio in (0.01, 0.05, 0.1, 0.2)]
    return render(
        "audit.html",
        audit=figures,
        chart=audit_bars(figures),
        outcomes={(each.method, each.attack, each.ratio): each for each in figures.outcomes},
        tabled=papers if len(papers) == 4 and len(figures.ratios) > 6 else figures.ratios,
    )


def audit_bars(figures: Figures) -> list[Bar]:
    """Show the worst case beside clean rows and the worst control, and then each defence beside none."""
    worst = figures.worst
    controls = (figures.outcome(worst.method, control, worst.ratio) for control in figures.controls)
    control = max(controls, key=lambda outcome: outcome.harm.mean)
    heading = f"The worst case: {worst.method.upper()}, with {percent(worst.ratio)} added rows"
    bars = [
        Bar("No poison", worst.before.rates, heading),
        Bar("Crude poison", control.mistakes.rates),
        *[Bar("Planned attack", worst.after.rates)] * (worst.attack not in figures.controls),
    ]
    for each in figures.defences:
        heading = f"Defences for {each.method.upper()}, attacked with {percent(each.ratio)} added rows"
        bars.append(Bar(each.title, each.after.rates, heading * (each.name == NO_DEFENCE)))
    return bars
