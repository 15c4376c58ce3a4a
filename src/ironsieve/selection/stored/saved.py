"""A selection as the fields of its file, and back."""

import math
import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from ironsieve.schema.matching import columns_of_x
from ironsieve.schema.set_aside import SetAside
from ironsieve.selection.basis import (
    Basis,
    Change,
    ColumnScores,
    Guarantee,
    LazyMemory,
    ListedMeasures,
    Measures,
    Memory,
    Profile,
    Remembered,
    Revision,
    Settings,
)
from ironsieve.selection.curve import Curve
from ironsieve.selection.result import Pick, Selection
from ironsieve.selection.stored.document import read_document, write_document
from ironsieve.selection.stored.schemas import decoded_reason, decoded_schema, encoded_reason, encoded_schema
from ironsieve.selection.stored.values import checked, decoded, encoded, field, fields
from ironsieve.table.binning.bins import Cuts, SavedBins

MOST_LISTED = 1000
"""Of a wider table, the file describes the picks and this many other columns."""
_LISTS_OF_NAMES = ("include", "drop", "keep", "categorical", "forgeable", "growing")


def load(path: str | os.PathLike) -> Selection:
    """Open a selection that `Selection.save` or `--save` wrote. Nothing in the file is run.

    Returns:
        The `Selection`, ready for `transform`, `like=`, `check` and `update`.

    Raises:
        InputError: If the file is damaged, or was written in a newer version of the format.

    >>> import ironsieve as iv, tempfile
    >>> from sklearn.datasets import load_wine
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     iv.select(*load_wine(return_X_y=True, as_frame=True), k=1).save(f"{folder}/picks.json")
    ...     iv.load(f"{folder}/picks.json").names
    ['flavanoids']
    """
    return read_document(path, _selection)


def save(selection: Selection, path: str | os.PathLike) -> None:
    """Write a selection's file."""
    basis, notes = selection.basis, list(selection.notes)
    # Constants and copies can be a million. What the schema sets aside is in the schema too.
    if (unlisted := len(selection.set_aside) - MOST_LISTED) > 0:
        notes.append(f"The saved file does not list {unlisted:,} more columns that were set aside.")
    content = {
        "method": selection.method,
        "picks": list(map(_encoded_pick, selection.features, basis.measures.profiles)),
        "options": {name: _encoded_option(value) for name, value in basis.settings.options.items()},
        "unsaved_options": list(basis.settings.unsaved),
        "made_from": {
            "files": list(basis.inputs),
            "rows": selection.rows,
            "columns": selection.columns,
            "classes": selection.classes,
            "label": encoded(selection.label),
            "label_entropy": selection.label_entropy,
            "bins": selection.bins,
            "n_bins": encoded(selection.n_bins),
            "layout": selection.layout,
            "distrusted": list(selection.distrusted),
        },
        "notes": notes,
        "certificate": selection.certificate and selection.certificate._asdict(),
        "update": selection.revision and _encoded_revision(selection.revision),
        "curve": selection.curve and selection.curve._asdict(),
        "memory": _encoded_memory(basis.memory()),
        "earlier_picks": [list(map(encoded, names)) for names in basis.earlier],
        "schema": encoded_schema(basis.schema),
        "set_aside": [
            {"name": encoded(name), "reason": encoded_reason(reason)}
            for name, reason in selection.set_aside[:MOST_LISTED]
        ],
        "bins": basis.bins and _encoded_bins(basis.bins),
        "scores": _encoded_scores(basis.measures, selection.indices),
    }
    write_document(content, path)


def _selection(document: dict[str, Any]) -> Selection:
    made_from = field(document, "made_from", dict)
    schema = decoded_schema(field(document, "schema", dict))
    entries = fields(document, "picks", dict)
    picks = tuple(map(_pick, entries))
    width = field(made_from, "columns", int)
    if width != len(columns_of_x(schema)) or not all(0 <= pick.index < width for pick in picks):
        raise ValueError("the picks do not fit the schema")
    options = {name: _option(name, value) for name, value in field(document, "options", dict).items()}
    certificate = field(document, "certificate", dict, None)
    revision = field(document, "update", dict, None)
    return Selection(
        method=field(document, "method", str),
        features=picks,
        rows=field(made_from, "rows", int),
        columns=width,
        label=field(made_from, "label"),
        classes=field(made_from, "classes", int),
        label_entropy=field(made_from, "label_entropy", float),
        bins=field(made_from, "bins", str),
        n_bins=field(made_from, "n_bins", int, None),
        set_aside=tuple(
            SetAside(field(entry, "name"), decoded_reason(field(entry, "reason", dict)))
            for entry in fields(document, "set_aside", dict)
        ),
        notes=fields(document, "notes", str),
        distrusted=fields(made_from, "distrusted", int),
        layout=field(made_from, "layout", str, None),
        certificate=_guarantee(certificate) if certificate else None,
        revision=_revision(revision) if revision else None,
        curve=_curve(field(document, "curve", dict), len(picks)) if document.get("curve") else None,
        basis=Basis(
            schema,
            Settings(options, fields(document, "unsaved_options", str)),
            _measures(field(document, "scores", dict), width, tuple(map(_profile, entries))),
            fields(made_from, "files", str),
            tuple(tuple(map(decoded, names)) for names in fields(document, "earlier_picks", list)),
            bins=_bins(field(document, "bins", dict), width) if document.get("bins") else None,
            memory=LazyMemory(_memory(field(document, "memory", dict)) if document.get("memory") else None),
        ),
    )


def _curve(entry: dict[str, Any], picks: int) -> Curve:
    scores, costs = fields(entry, "scores", float), entry.get("costs") and fields(entry, "costs", float)
    if len(scores) != picks or len(costs or scores) != picks:
        raise ValueError("the curve does not fit the picks")
    ends = field(entry, "no_columns", float), field(entry, "all_columns", float)
    return Curve(field(entry, "scoring", str), scores, *ends, costs or None)


def _encoded_memory(memory: Memory | None) -> dict[str, Any] | None:
    def entry(each: Remembered) -> dict[str, Any]:
        return each._asdict() | {"of": encoded(each.of), "needs": list(map(encoded, each.needs))}

    if memory is None:
        return None
    return memory._asdict() | {
        name: list(map(entry, getattr(memory, name))) for name in ("overall", "classes")
    }


def _memory(entry: dict[str, Any]) -> Memory:
    def remembered(each: dict[str, Any]) -> Remembered:
        share, with_picks, with_all = (
            field(each, name, float) for name in ("share", "with_picks", "with_all")
        )
        rows, needs = field(each, "rows", int), fields(each, "needs")
        if not all(0 <= figure < math.inf for figure in (rows, share, with_picks, with_all)):
            raise ValueError("the memory holds an impossible figure")
        return Remembered(field(each, "of"), rows, share, with_picks, with_all, needs)

    overall, classes = (tuple(map(remembered, fields(entry, name, dict))) for name in ("overall", "classes"))
    scale = fields(entry, "scale", float) if entry["scale"] else None
    if not overall or (scale and not (len(scale) == 3 and scale[2] > 0)):
        raise ValueError("the memory is not whole")
    return Memory(overall, classes, scale, field(entry, "coarse", bool))


def _encoded_pick(pick: Pick, profile: Profile | None) -> dict[str, Any]:
    spread = profile and _encoded_cuts(profile.cuts) | {"rows": list(profile.rows)}
    return {key: encoded(value) for key, value in pick._asdict().items()} | {"spread": spread}


def _pick(entry: dict[str, Any]) -> Pick:
    return Pick(
        name=field(entry, "name"),
        index=field(entry, "index", int),
        score=field(entry, "score", float),
        relevance=field(entry, "relevance", float),
        lead=field(entry, "lead", float, None),
        cumulative=field(entry, "cumulative", float, None),
        file_column=field(entry, "file_column", int, None),
        beats_chance=field(entry, "beats_chance", bool, None),
    )


def _profile(pick: dict[str, Any]) -> Profile | None:
    if not (spread := field(pick, "spread", dict, None)):
        return None
    cuts, rows = _cuts(spread), fields(spread, "rows", float)
    if len(rows) != len(cuts.values) + 2:
        raise ValueError("a pick's counts do not fit its bins")
    return Profile(cuts, rows)


def _encoded_cuts(cuts: Cuts) -> dict[str, Any]:
    return {"edges" if cuts.ordered else "categories": list(map(encoded, cuts.values))}


def _cuts(entry: dict[str, Any]) -> Cuts:
    if "edges" not in entry:
        return Cuts(False, fields(entry, "categories"))
    edges = fields(entry, "edges", float, bool, Decimal)
    if not all(low < high for low, high in pairwise(edges)):
        raise ValueError("the edges of a column's bins do not rise")
    return Cuts(True, edges)


def _encoded_bins(bins: SavedBins) -> dict[str, Any]:
    columns = [{"index": index} | _encoded_cuts(cuts) for index, cuts in bins.cuts.items()]
    return {"most": encoded(bins.most), "columns": columns}


def _bins(entry: dict[str, Any], width: int) -> SavedBins:
    cuts = {field(column, "index", int): _cuts(column) for column in fields(entry, "columns", dict)}
    if not all(0 <= index < width for index in cuts):
        raise ValueError("the bins name a column outside the table")
    return SavedBins(field(entry, "most", int, None), cuts)


def _encoded_option(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: encoded(own) for name, own in value.items()}
    return list(map(_encoded_option, value)) if isinstance(value, list) else encoded(value)


def _option(name: str, value: Any) -> Any:
    if name == "options":
        return {key: decoded(own) for key, own in checked(value, name, dict).items()}
    if name == "k" and isinstance(value, list):
        return list(map(decoded, value))
    if name in ("together", "costs"):
        return [list(map(decoded, checked(bundle, name, list))) for bundle in checked(value, name, list)]
    return list(map(decoded, checked(value, name, list))) if name in _LISTS_OF_NAMES else decoded(value)


def _encoded_scores(measures: Measures, picks: list[int]) -> dict[str, Any]:
    if isinstance(measures, ListedMeasures):
        columns, scores = measures.columns, measures.listed
    else:
        columns, scores = np.arange(len(measures.scores.relevance)), measures.scores
    is_pick = np.isin(columns, picks)
    others = np.flatnonzero(~is_pick & ~np.isnan(scores.relevance))
    best = others[np.argsort(-scores.relevance[others], kind="stable")[:MOST_LISTED]]
    listed = np.union1d(best, np.flatnonzero(is_pick))

    def plain(value: float) -> float | None:
        return None if value != value else int(value) if value.is_integer() else value

    own = {name: list(map(plain, array[listed].tolist())) for name, array in scores._asdict().items()}
    return {"index": columns[listed].tolist(), **own}


def _measures(entry: dict[str, Any], width: int, profiles: Sequence[Profile | None]) -> ListedMeasures:
    columns = np.array(fields(entry, "index", int), int)
    table = np.array([fields(entry, name, float, None) for name in ColumnScores._fields], float)
    scores = ColumnScores(*table.reshape(len(table), len(columns)))
    for name, positions in (("index", columns), ("redundant_with", scores.redundant_with)):
        if ((positions < 0) | (positions >= width)).any():
            raise ValueError(f"{name!r} names no column")
    return ListedMeasures(width, columns, scores, profiles)


def _guarantee(entry: dict[str, Any]) -> Guarantee:
    return Guarantee(
        field(entry, "threat", str),
        field(entry, "unit", str),
        fields(entry, "safe_up_to", int, None),
        fields(entry, "evicted_by", int, None),
        fields(entry, "assumes", str),
        fields(entry, "notes", str),
    )


def _encoded_revision(revision: Revision) -> dict[str, Any]:
    changes = [change._asdict() | {"name": encoded(change.name)} for change in revision.changes]
    return {key: changes if key == "changes" else encoded(own) for key, own in revision._asdict().items()}


def _revision(entry: dict[str, Any]) -> Revision:
    return Revision(
        tuple(
            Change(field(change, "name"), field(change, "action", str), field(change, "why", str))
            for change in fields(entry, "changes", dict)
        ),
        field(entry, "hostile", int),
        field(entry, "tolerance", float),
        field(entry, "loss_at_most", float),
        field(entry, "is_enough", bool),
    )
