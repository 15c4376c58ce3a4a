"""What only the command line prints."""

from statistics import fmean
from typing import Any

from ironsieve.report.view import Grid, percent


def paper_text(outcomes: list[dict[str, Any]]) -> str:
    """Lay out Tables 2 and 3 of Gupta et al. (2021), and the mean over the data sets for each attack and control."""
    ratios = (0.01, 0.05, 0.1, 0.2)

    def table(title: str, measure: str, key: str, rows: list[dict[str, Any]]) -> str:
        groups: dict[tuple[str, str], list[dict[str, Any]]] = {}
        for row in rows:
            groups.setdefault((row[key], row["method"]), []).append(row)

        def cell(group: list[dict[str, Any]], ratio: float) -> str:
            means = (
                fmean(row[f"{measure}_{index}"] for row in group if row["ratio"] == ratio)
                for index in ("jaccard", "kuncheva")
            )
            return " / ".join(f"{mean:5.2f}" for mean in means)

        lines = [
            (*names, *(cell(group, ratio) for ratio in ratios)) for names, group in sorted(groups.items())
        ]
        return f"{title} (Jaccard / Kuncheva)\n{Grid((key, 'method', *map(percent, ratios)), lines, left=(0, 1))}"

    poisoned = [row for row in outcomes if row["ratio"]]
    attacked = [row for row in poisoned if not row.get("control")]
    return "\n\n".join(
        [
            table("Similarity to the clean selection", "similarity", "dataset", attacked),
            table("Consistency", "consistency", "dataset", attacked),
            table("Mean similarity over the data sets", "similarity", "attack", poisoned),
        ]
    )
