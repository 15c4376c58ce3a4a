"""Every column of a selection's table, picked or not, as a listing."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

from ironsieve.report.view import Grid, decimals
from ironsieve.schema.matching import columns_of_x
from ironsieve.schema.names import name_at
from ironsieve.schema.set_aside import UNUSED, SetAside
from ironsieve.selection.basis import Basis


def column_rows(
    basis: Basis, scores: dict[int, float], set_aside: Sequence[SetAside]
) -> list[dict[str, Any]]:
    """Describe each column in the table's order. `scores` are those of the picks, by position in X and in order."""
    schema = basis.schema
    positions = columns_of_x(schema)
    ranks = {index: rank for rank, index in enumerate(scores, 1)}
    reasons = dict(set_aside)
    measured = zip(*(array.tolist() for array in basis.measures.scores), strict=True)
    in_x = {
        position: (index, own) for index, (position, own) in enumerate(zip(positions, measured, strict=True))
    }
    outside = {position: why for position, why in schema.set_aside.items() if why is not UNUSED}
    rows = []
    for position in sorted(in_x.keys() | outside.keys()):
        index, own = in_x.get(position, (-1, [math.nan] * 5))
        relevance, p_value, bins, missing, twin = (None if math.isnan(each) else each for each in own)
        name = name_at(schema.names, position)
        reason = None if index in ranks else reasons.get(name, outside.get(position))
        rows.append(
            {
                "name": name,
                "picked": index in ranks,
                "rank": ranks.get(index),
                "score": scores.get(index),
                "relevance": relevance,
                "p_value": p_value,
                "bins": None if bins is None else round(bins),
                "missing": None if missing is None else round(missing),
                "redundant_with": None if twin is None else name_at(schema.names, positions[int(twin)]),
                "set_aside": reason and str(reason),
            }
        )
    return rows


def column_grid(rows: list[dict[str, Any]]) -> Grid:
    """Lay the columns out for a terminal: the picks in their order, and then the others by relevance."""

    def text(value: Hashable) -> Hashable:
        return "" if value is None else value

    def line(row: dict[str, Any]) -> tuple[Any, ...]:
        p_value = row["p_value"]
        return (
            text(row["rank"]),
            row["name"],
            decimals(row["relevance"]),
            "-" if p_value is None else "<1e-9" if p_value < 1e-9 else f"{p_value:.2g}",
            *("-" if row[key] is None else f"{row[key]:,}" for key in ("bins", "missing")),
            text(row["redundant_with"]),
            text(row["set_aside"]),
        )

    ordered = sorted(
        rows, key=lambda row: (row["rank"] or math.inf, bool(row["set_aside"]), -(row["relevance"] or 0))
    )
    header = ("#", "column", "MI (bits)", "p-value", "bins", "missing", "redundant with", "set aside")
    return Grid(header, list(map(line, ordered)), left=(1, 6, 7))
