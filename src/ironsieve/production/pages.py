"""The reports of `check` and `update`."""

from ironsieve.production.findings import Findings, Shortfall
from ironsieve.report.charts import Bar
from ironsieve.report.page import render
from ironsieve.selection.result import Selection

_MOST_CHARTED_CLASSES = 4


def check_page(gate: Findings) -> str:
    """Lay a check out as one HTML page. Its chart has the overall rates, and the classes that fail worst."""
    failing = sorted((each for each in gate.classes if not each.passed), key=lambda each: -each.excess)
    chart = [
        Bar(
            each.title,
            {
                "only with the picks": max(0, each.measured),
                "with all columns too": min(each.with_all, each.with_picks),
            },
        )
        for each in (*gate.overall, *failing[:_MOST_CHARTED_CLASSES])
    ]
    about = f"{gate.rows:,} rows, of which {gate.hostile:,} may be hostile, and {gate.columns:,} columns."
    return render("check.html", gate=gate, chart=chart, about=about)


def update_page(selection: Selection, beside_saved: tuple[Shortfall, ...]) -> str:
    """Lay an update out as one HTML page. Its chart compares the saved picks with the new ones."""
    chart = [
        bar
        for each in beside_saved
        for bar in (
            Bar("Saved picks", {"wrong": each.with_all}, each.title.capitalize()),
            Bar("New picks", {"wrong": each.with_picks}),
        )
    ]
    about = selection._summary().text
    return render("update.html", selection=selection, revision=selection.revision, chart=chart, about=about)
