"""Find a saved schema's columns in another table, by name, and restate the schema for that table."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from ironsieve.errors import InputError
from ironsieve.io.ranges import Ranges, all_but
from ironsieve.schema.names import name_key, names_or_placeholders
from ironsieve.schema.schema import GIVEN_LABEL, ColumnSchema, Schema
from ironsieve.schema.set_aside import SECOND_LABEL, UNKNOWN, UNUSED
from ironsieve.schema.survey import Survey


def schema_of(like: object) -> Schema:
    """Find the schema in what a user gave as `like`."""
    schema = getattr(getattr(like, "selection", like), "schema", like)
    if not isinstance(schema, Schema):
        raise InputError(
            f"like takes a Selection, a Table or a Schema, not a {type(like).__name__}. Open a saved "
            "selection with iv.load(path)."
        )
    return schema


def columns_of_x(schema: Schema) -> Sequence[int]:
    """List the positions that make up X. All columns of a frame stay in it, even those that are set aside."""
    if not schema.is_file:
        return range(schema.width)
    return all_but(schema.width, {*schema.set_aside, schema.label.position if schema.label else GIVEN_LABEL})


def _columns_of_array(schema: Schema) -> Sequence[int]:
    own = columns_of_x(schema)
    return sorted({*own, *schema.ruled_out}) if schema.ruled_out else own


def places_of(
    schema: Schema, names: Sequence[Hashable] | None, width: int, positions: Sequence[int]
) -> list[int]:
    """Find where some of the schema's columns stand in a table, as `matched` does for all."""
    own = _columns_of_array(schema)
    if (names is None or schema.names is None) and width == len(own):
        return list(map(own.index, positions))
    if isinstance(names, Ranges) and schema.names and all(schema.names[each] in names for each in positions):
        return [names.index(schema.names[position]) for position in positions]
    places = matched(schema, names, width, positions)
    return [places[position] for position in positions]


def matched(
    schema: Schema, names: Sequence[Hashable] | None, width: int, needed: Iterable[int]
) -> dict[int, int]:
    """Map the schema's positions to those of a table, which must have the `needed` ones.

    Names match as they are or else by their `name_key`. Where either side has no names, the table must
    have the columns of X in their order.
    """
    if names is None or schema.names is None:
        own = _columns_of_array(schema)
        if width != len(own):
            raise InputError(
                f"Columns without names are matched by position, so X must have the {len(own):,} columns that "
                f"the selection was made from, but it has {width:,}."
            )
        return dict(zip(own, range(width), strict=True))
    if list(names) == list(schema.names):
        return {position: position for position in range(width)}
    found: dict[int, int] = {}
    for spell in (str, name_key):
        ours, theirs = (
            _by_spelling(schema.names, spell, set(found)),
            _by_spelling(names, spell, set(found.values())),
        )
        found |= {ours[each]: theirs[each] for each in ours.keys() & theirs if each or spell is str}
    if absent := [schema.names[position] for position in needed if position not in found]:
        if str(absent[0]) in map(str, names):
            raise InputError(f"Several columns are named {absent[0]!r}, so it cannot be found by name.")
        more = f" (nor {len(absent) - 1:,} more)" * (len(absent) > 1)
        raise InputError(f"The table has no column {absent[0]!r}{more}, which the selection needs.")
    return found


def _by_spelling(
    names: Sequence[Hashable], spell: Callable[[Hashable], str], taken: set[int]
) -> dict[str, int]:
    """Give the position of each name that is not taken yet, and that no other is spelled like."""
    spellings = {position: spell(name) for position, name in enumerate(names) if position not in taken}
    counts = Counter(spellings.values())
    return {spelling: position for position, spelling in spellings.items() if counts[spelling] == 1}


def restated(schema: Schema, survey: Survey, own_label: int | None = None) -> Schema:
    """Restate a schema in the positions of another table. `own_label` serves if the saved label is not found."""
    if survey.is_file:
        schema = for_files(schema, None if own_label is None else survey.name(own_label))
    set_aside, label = schema.set_aside, schema.label
    if (schema.names, schema.width, schema.is_file) == (survey.names, survey.width, survey.is_file):
        own = (*schema.columns, label.position if label else GIVEN_LABEL)
        places, strangers = {position: position for position in own if position != GIVEN_LABEL}, set()
    else:
        places = matched(
            schema,
            survey.names,
            survey.width,
            (each for each in columns_of_x(schema) if each not in set_aside),
        )
        strangers = set(range(survey.width)).difference(places.values())
    columns = dict.fromkeys(strangers, ColumnSchema(set_aside=UNUSED if survey.is_file else UNKNOWN))
    columns |= {places[position]: each for position, each in schema.columns.items() if position in places}
    if label:
        place = places.get(label.position, own_label)
        if place is not None and (survey.has_y or not survey.is_file):
            columns[place], place = ColumnSchema(set_aside=SECOND_LABEL), None
        columns.pop(GIVEN_LABEL if place is None else place, None)
        label = label._replace(position=GIVEN_LABEL if place is None else place)
    return replace(
        schema,
        names=survey.names,
        width=survey.width,
        columns=columns,
        label=label,
        is_file=survey.is_file,
        ruled_out=(),
    )


def for_files(schema: Schema, label_name: Hashable = None) -> Schema:
    """Restate a schema whose label was given beside the table, for files in which the label is a column."""
    label = schema.label
    if schema.is_file and not (label and label.position == GIVEN_LABEL):
        return schema
    given = names_or_placeholders(schema.names, schema.width)
    names = given if isinstance(given, Ranges) else list(map(str, given))
    if label:
        # A file without a header calls its last column by its position too.
        unnamed = f"x{schema.width}" if schema.names is None else "label"
        name = str(next(each for each in (label_name, label.name, unnamed) if each is not None))
        names = names + [name] * (name not in names)
        label = label._replace(position=names.index(name), name=name)
    return replace(schema, names=names, width=len(names), label=label, is_file=True)
