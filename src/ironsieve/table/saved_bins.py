"""Carry the bins that a selection kept over to a table that is read like it."""

from collections.abc import Collection
from dataclasses import replace

from ironsieve.schema.matching import columns_of_x, for_files, matched
from ironsieve.table.binning.bins import UNCUT, Bins, SavedBins
from ironsieve.table.table import Table


def with_saved_bins(table: Table, like: object) -> Table:
    """Give a table the bins of `like`, or none if that has none. Columns are matched as they were for the schema."""
    like = getattr(like, "selection", like)
    source = getattr(like, "basis", like)  # That of a selection, or a table.
    if (saved := getattr(source, "bins", None)) is None:
        return replace(table, bins=None) if table.bins else table
    schema = source.schema  # type: ignore[attr-defined]
    names, width = table.survey.names, table.survey.width
    places = matched(for_files(schema) if table.survey.is_file else schema, names, width, ())
    old, new = columns_of_x(schema), {position: index for index, position in enumerate(table.file_columns)}
    moved = ((new.get(places.get(old[index], -1)), cuts) for index, cuts in saved.cuts.items())
    return replace(
        table, bins=SavedBins(saved.most, {index: cuts for index, cuts in moved if index is not None})
    )


def as_frozen(
    saved: SavedBins, width: int, ruled_out: Collection[int], named: Collection[int]
) -> Bins | None:
    """Freeze saved bins. None if options bring back a column that has none, or have numbers read as names."""
    cuts = [saved.cuts.get(column, UNCUT if column in ruled_out else None) for column in range(width)]
    complete = tuple(filter(None, cuts))
    if len(complete) < width or any(complete[column].ordered for column in named if column not in ruled_out):
        return None
    return Bins("frozen", saved.most, None, complete)
