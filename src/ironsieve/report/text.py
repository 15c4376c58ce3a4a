"""Results as plain text for a terminal."""

import json
import math
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean
from textwrap import fill
from typing import Any

from rich.cells import cell_len

from ironsieve.results.audit import Findings
from ironsieve.results.certificate import Bracket, Certificate
from ironsieve.results.poison import Poison
from ironsieve.results.selection import Selection

_MOST_LISTED = 12


def printable(text: object) -> str:
    """Control codes, line breaks and direction marks from data are shown, not obeyed."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else character
        for character in str(text)
    )


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False, default=str)


def grid(header: Sequence[str], rows: Sequence[Sequence[object]], left: Sequence[int] = (1,)) -> str:
    """Aligned columns: to the right, but for those in `left`."""
    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - cell_len(cell))
        return cell + gap if index in left else gap + cell

    return "\n".join(" " + "  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines)


def summary(selection: Selection, layout: str | None = None) -> str:
    """What was read, and how it was selected from."""
    label = "" if selection.label is None else f" of {selection.label!r}"
    bins = {"none": "the values as they are", "mdl": "MDL bins"}.get(selection.bins, f"{selection.bins} bins")
    bins = f"up to {selection.n_bins} {bins}" if selection.n_bins else bins
    return printable(
        f"{layout + ', ' if layout else ''}{selection.rows:,} rows, {selection.columns:,} features, "
        f"{selection.classes:,} classes{label}. {selection.method.upper()} on {bins}."
    )


def remarks(selection: Selection) -> list[str]:
    listed = [f"{name} ({reason})" for name, reason in selection.set_aside[:_MOST_LISTED]]
    if (more := len(selection.set_aside) - len(listed)) > 0:
        listed.append(f"and {more:,} more, which --json lists")
    return [*([f"Set aside: {'; '.join(listed)}."] if listed else []), *selection.notes]


def selection_text(selection: Selection, layout: str | None = None) -> str:
    rows = [
        (
            rank,
            pick.name,
            *(_bits(value) for value in (pick.score, pick.relevance, pick.lead, pick.cumulative)),
        )
        for rank, pick in enumerate(selection.features, 1)
    ]
    header = ("#", "feature", "score", "MI (bits)", "lead", f"joint MI (of {selection.label_entropy:.4f})")
    return f"{summary(selection, layout)}\n{grid(header, rows)}"


def _bits(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def poison_text(poison: Poison, layout: str | None = None) -> str:
    share = f"{poison.rows:,} added rows ({poison.rows / poison.before.rows:.2%})"
    aim = "" if poison.target is None else f" {poison.target}"
    before, after = poison.before.names, poison.after.names
    rows = [
        (rank, f"{old}{' (out)' * (old in poison.evicted)}", f"{new}{' (in)' * (new in poison.promoted)}")
        for rank, (old, new) in enumerate(zip_longest(before, after, fillvalue="-"), 1)
    ]
    outcome = (
        f"{poison.kind}{aim}: {'succeeded' if poison.succeeded else 'failed'} with {share}. "
        f"{len(poison.evicted)} of {len(before)} picks left."
    )
    return "\n".join(
        [
            summary(poison.before, layout),
            printable(outcome),
            grid(("#", "clean", "poisoned"), rows, left=(1, 2)),
        ]
    )


def audit_text(findings: Findings) -> str:
    rows = [
        (
            method,
            attack + " (control)" * (attack in findings.controls),
            *(
                f"{findings.outcome(method, attack, ratio).similarity_kuncheva.mean:.2f}"
                for ratio in findings.ratios
            ),
        )
        for method in findings.methods
        for attack in (*findings.attacks, *findings.controls)
    ]
    return "\n".join(
        [
            *(fill(printable(sentence), 100, subsequent_indent="  ") for sentence in findings.verdict),
            "\nSimilarity to the clean selection (Kuncheva: 1 is unchanged, 0 is chance), by added rows:",
            grid(("method", "attack", *map(percent, findings.ratios)), rows, left=(0, 1)),
        ]
    )


def percent(ratio: float) -> str:
    return f"{100 * ratio:g}%"


def paper_text(outcomes: list[dict[str, Any]]) -> str:
    """The paper's Tables 2 and 3, and the mean over its data sets for each attack and control."""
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
        return f"{title} (Jaccard / Kuncheva)\n{grid((key, 'method', *map(percent, ratios)), lines, left=(0, 1))}"

    poisoned = [row for row in outcomes if row["ratio"]]
    attacked = [row for row in poisoned if not row.get("control")]
    return "\n\n".join(
        [
            table("Similarity to the clean selection", "similarity", "dataset", attacked),
            table("Consistency", "consistency", "dataset", attacked),
            table("Mean similarity over the data sets", "similarity", "attack", poisoned),
        ]
    )


def certificate_text(proof: Certificate, layout: str | None = None) -> str:
    def size(count: int | None, absent: str) -> str:
        return absent if count is None else f"{count:,} {proof.unit[: -1 if count == 1 else None]}"

    def cells(bracket: Bracket) -> tuple[str, ...]:
        judged = () if proof.budget is None else (bracket.status(proof.budget),)
        return size(bracket.safe_up_to, "no proof"), size(bracket.evicted_by, "-"), *judged

    rows: list[tuple[object, ...]] = [
        (rank, pick.name, _bits(pick.relevance), *cells(bracket))
        for rank, (pick, bracket) in enumerate(zip(proof.selection.features, proof.brackets, strict=True), 1)
    ]
    header = ("#", "feature", "MI (bits)", "safe up to", "evicted by", f"against {size(proof.budget, '')}")
    table = grid(
        header[: 5 + (proof.budget is not None)], [*rows, ("", "the whole set", "", *cells(proof.whole_set))]
    )
    assumes = fill(f"Threat: {proof.threat}. {' '.join(proof.assumes)}", 100)
    return f"{summary(proof.selection, layout)}\n{table}\n{assumes}"


def bracket_chart(proof: Certificate, width: int = 40) -> str:
    """One bar for each feature, on a logarithmic scale."""
    most = max(size or 1 for bracket in proof.brackets for size in bracket)

    def bar(bracket: Bracket) -> str:
        safe, evicted = (
            round(width * math.log1p(size) / math.log1p(most))
            for size in (bracket.safe_up_to or 0, bracket.evicted_by or most)
        )
        return "#" * safe + "-" * (evicted - safe) + "x" * (bracket.evicted_by is not None)

    rows = [(name, bar(bracket)) for name, bracket in zip(proof.names, proof.brackets, strict=True)]
    return grid(
        ("", f"# proved safe, - undecided, x evicted (log scale, to {most:,} {proof.unit})"),
        rows,
        left=(0, 1),
    )
