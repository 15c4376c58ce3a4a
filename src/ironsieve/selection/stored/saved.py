"""A selection as the fields of its file, and back."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from ironsieve.schema.matching import columns_of_x
from ironsieve.schema.set_aside import SetAside
from ironsieve.selection.basis import (
    Basis,
    ColumnScores,
    LazyMemory,
    ListedMeasures,
    Measures,
    Memory,
    Profile,
    Revision,
    Settings,
)
from ironsieve.selection.result import Pick, Selection
from ironsieve.selection.stored.document import read_document, write_document
from ironsieve.selection.stored.records import read, read_fields, written, written_fields
from ironsieve.selection.stored.schemas import decoded_reason, decoded_schema, encoded_reason, encoded_schema
from ironsieve.selection.stored.values import checked, decoded, encoded, field, fields
from ironsieve.table.binning.bins import Cuts, SavedBins

MOST_LISTED = 1000
"""Of a wider table, the file describes the picks and this many other columns."""
_AT_THE_TOP = ("method", "notes", "certificate", "curve")
_MADE_FROM = (
    "rows",
    "columns",
    "classes",
    "label",
    "label_entropy",
    "bins",
    "n_bins",
    "layout",
    "distrusted",
)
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
    # Constants and copies can be a million. What the schema sets aside is in the schema too.
    if (unlisted := len(selection.set_aside) - MOST_LISTED) > 0:
        note = f"The saved file does not list {unlisted:,} more columns that were set aside."
        selection = replace(selection, notes=(*selection.notes, note))
    basis = selection.basis
    content = {
        **written_fields(Selection, selection, _AT_THE_TOP),
        "picks": [
            written(Pick, pick) | {"spread": profile and _encoded_cuts(profile.cuts) | {"rows": profile.rows}}
            for pick, profile in zip(selection.features, basis.measures.profiles, strict=True)
        ],
        "options": {name: _encoded_option(value) for name, value in basis.settings.options.items()},
        "unsaved_options": basis.settings.unsaved,
        "made_from": {"files": basis.inputs, **written_fields(Selection, selection, _MADE_FROM)},
        "update": written(Revision | None, selection.revision),
        "memory": written(Memory | None, basis.memory()),
        "earlier_picks": written(Basis.__annotations__["earlier"], basis.earlier),
        "schema": encoded_schema(basis.schema),
        "set_aside": [
            {"name": encoded(name), "reason": encoded_reason(reason)}
            for name, reason in selection.set_aside[:MOST_LISTED]
        ],
        "bins": basis.bins
        and {
            "most": encoded(basis.bins.most),
            "columns": [{"index": index} | _encoded_cuts(cuts) for index, cuts in basis.bins.cuts.items()],
        },
        "scores": _encoded_scores(basis.measures, selection.indices),
    }
    write_document(content, path)


def _selection(document: dict[str, Any]) -> Selection:
    made_from, entries = field(document, "made_from", dict), fields(document, "picks", dict)
    width = field(made_from, "columns", int)
    selection = Selection(
        **read_fields(Selection, document, _AT_THE_TOP),
        **read_fields(Selection, made_from, _MADE_FROM),
        features=read(tuple[Pick, ...], document["picks"], "picks"),
        set_aside=tuple(
            SetAside(field(entry, "name"), decoded_reason(field(entry, "reason", dict)))
            for entry in fields(document, "set_aside", dict)
        ),
        revision=read(Revision | None, document["update"], "update"),
        basis=Basis(
            decoded_schema(field(document, "schema", dict)),
            Settings(
                {name: _option(name, value) for name, value in field(document, "options", dict).items()},
                fields(document, "unsaved_options", str),
            ),
            _measures(field(document, "scores", dict), width, tuple(map(_profile, entries))),
            fields(made_from, "files", str),
            read(Basis.__annotations__["earlier"], document["earlier_picks"], "earlier_picks"),
            _bins(field(document, "bins", dict)) if document.get("bins") else None,
            LazyMemory(read(Memory | None, document.get("memory"), "memory")),
        ),
    )
    _check_parts_fit(selection)
    return selection


def _check_parts_fit(selection: Selection) -> None:
    basis, curve, width = selection.basis, selection.curve, selection.columns
    indices = *selection.indices, *(basis.bins.cuts if basis.bins else ())
    if width != len(columns_of_x(basis.schema)) or not all(0 <= index < width for index in indices):
        raise ValueError("the picks or the bins do not fit the schema")
    if curve and {len(curve.scores), len(curve.costs or curve.scores)} != {len(selection)}:
        raise ValueError("the curve does not fit the picks")
    if (memory := basis.memory()) and not memory.is_possible:
        raise ValueError("the memory holds an impossible figure")


def _profile(pick: dict[str, Any]) -> Profile | None:
    if not (spread := field(pick, "spread", dict, None)):
        return None
    profile = Profile(_cuts(spread), fields(spread, "rows", float))
    if len(profile.rows) != len(profile.cuts.values) + 2:
        raise ValueError("a pick's counts do not fit its bins")
    return profile


def _encoded_cuts(cuts: Cuts) -> dict[str, Any]:
    return {"edges" if cuts.ordered else "categories": list(map(encoded, cuts.values))}


def _cuts(entry: dict[str, Any]) -> Cuts:
    if "edges" not in entry:
        return Cuts(False, fields(entry, "categories"))
    edges = fields(entry, "edges", float, bool, Decimal)
    if not all(low < high for low, high in pairwise(edges)):
        raise ValueError("the edges of a column's bins do not rise")
    return Cuts(True, edges)


def _bins(entry: dict[str, Any]) -> SavedBins:
    cuts = {field(column, "index", int): _cuts(column) for column in fields(entry, "columns", dict)}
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
