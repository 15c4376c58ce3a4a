"""Columns that tell how the data was gathered, not what the rows are like.

A name alone misleads (`id.resp_p` is no id) and so does content alone (durations are nearly unique), so most
rules ask for both. A rule yields its conditions, the cheapest first, and holds if they all do. Each condition
rests on a share of the rows, so that a few rows cannot overturn it.
"""

from collections.abc import Callable, Iterator
from functools import partial

from ironsieve.schema import set_aside as reasons
from ironsieve.schema import vocabulary as names
from ironsieve.schema.evidence import Suspect
from ironsieve.schema.rulings import Ruling, above, every, some
from ironsieve.schema.schema import Kind, reach
from ironsieve.schema.screen import BLOCK, FEWEST_NUMBERED, may_be_numbered, rules_out_counter
from ironsieve.schema.set_aside import Reason

Conditions = Iterator[Ruling]


def _named_and_no_flag(anywhere: str, in_traffic: str, column: Suspect) -> Conditions:
    yield column.named(anywhere, in_traffic)
    yield column.is_no_flag()


def _named_and_varied(pattern: str, share: float, count: int, column: Suspect) -> Conditions:
    yield column.named(pattern)
    yield column.distinct_above(share, count)


def _saved_index(column: Suspect) -> Conditions:
    yield column.named(names.SAVED_INDEX)


def _numbered_label(column: Suspect) -> Conditions:
    yield column.named(names.NUMBERED_LABEL)
    yield Ruling(bool(column.label and names.is_named(column.label.name, names.NUMBERED_LABEL)))


def _second_label(column: Suspect) -> Conditions:
    is_named = column.named(names.LABEL).holds
    yield Ruling(bool(column.label and (is_named or column.name == column.label.name)))
    yield ~column.seldom_repeats()  # Such values would fix any label.
    # A label that was worked out from an honest column often keeps that column's name.
    yield (some if is_named else every)((column.fixes_label(), column.is_fixed_by_label()))


def _dated(column: Suspect) -> Conditions:
    yield Ruling(column.kind == Kind.DATE)
    if not column.named(rf"{names.TIMESTAMP}|date|day|time|ts", names.TIME).holds:
        in_order = every((~column.share("falls", 0.1, 2), above(column.rows, 19)))
        yield some((in_order, column.share("clocks", 0.5) if column.in_traffic else Ruling(False)))


def _timed(column: Suspect) -> Conditions:
    yield column.named(names.TIME)
    yield Ruling(column.kind == Kind.NUMBER)
    yield some(
        (
            column.share("epochs", 0.75),
            every((column.named(names.DATE), column.share("day numbers", 0.75))),
            every((column.named("time|ts"), column.mostly_rises())),
            every((column.named("time"), column.share("measures", 0.5))),
        )
    )


def _holds_addresses(column: Suspect) -> Conditions:
    yield column.share("addresses", 0.125)
    yield Ruling(not names.is_named(column.name, ".*(version|mask).*"))


def _source_port(column: Suspect) -> Conditions:
    yield from _named_and_no_flag(f"{names.SOURCE_PORT}|{names.SOURCE_PORT_IN_TRAFFIC}", names.NEVER, column)
    if not column.named(names.SOURCE_PORT, names.SOURCE_PORT_IN_TRAFFIC).holds:
        yield every((column.share("high ports", 0.25), column.named(".*port")))
    elif not column.in_traffic:  # A ship's source port is a place.
        yield column.share("numbers", 0.25)


def _holds_flow_ids(column: Suspect) -> Conditions:
    yield column.share("flow ids", 0.125)


def _running_count(column: Suspect) -> Conditions:
    yield column.named(names.RUNNING_COUNT)
    yield column.mostly_rises()


def _counter(column: Suspect) -> Conditions:
    if rules_out_counter(column.summary.rows["odd steps"], column.rows):
        yield Ruling(False, reach(column.rows))
    yield Ruling(not names.is_named(column.name, ".*rank.*"))
    yield above(column.rows, 19)
    yield column.share("small steps", 0.85, 2)
    # Hours and years count up too, but start again sooner.
    yield some((column.distinct_above(0.9), column.distinct_above(0.02, 60)))


def _named_id(column: Suspect) -> Conditions:
    yield Ruling(names.is_id_name(column.name))
    yield column.distinct_above(0.2, 20)


def _subject_id(column: Suspect) -> Conditions:
    yield Ruling(bool(column.label) and (names.is_id_name(column.name) or column.named(names.SUBJECT).holds))
    yield column.has_many_groups()
    yield column.fixes_label()


def _unique_words(column: Suspect) -> Conditions:
    yield column.share("words", 0.5)
    yield above(column.rows, 9)
    yield column.distinct_above(0.9)


def _numbering(column: Suspect) -> Conditions:
    """Whole numbers that lie too densely to avoid repeats by chance were handed out, unless they are ranks."""
    yield Ruling(may_be_numbered(column.position, column.survey.width, column.rows))
    yield Ruling(not names.is_named(column.name, ".*rank.*"))
    yield above(column.rows, FEWEST_NUMBERED - 1)
    yield column.share("numbers", 0.5)
    yield column.distinct_above(0.95)
    yield column.is_crowded()
    yield some((~column.looks_like_ranks(), column.fixes_label(BLOCK, 0.05)))


RULES: tuple[tuple[Reason, Callable[[Suspect], Conditions]], ...] = (
    (reasons.SAVED_INDEX, _saved_index),
    (reasons.SECOND_LABEL, _numbered_label),
    (reasons.SECOND_LABEL, _second_label),
    (reasons.TIMESTAMP, _dated),
    (reasons.TIMESTAMP, partial(_named_and_no_flag, names.TIMESTAMP, names.TIMESTAMP_IN_TRAFFIC)),
    (reasons.TIMESTAMP, _timed),
    (reasons.ADDRESS, _holds_addresses),
    (reasons.ADDRESS, partial(_named_and_no_flag, names.ADDRESS, names.ADDRESS_IN_TRAFFIC)),
    (reasons.SOURCE_PORT, _source_port),
    (reasons.FLOW_ID, _holds_flow_ids),
    (reasons.FLOW_ID, partial(_named_and_varied, names.FLOW_ID, 0.02, 20)),
    (reasons.SEQUENCE_NUMBER, partial(_named_and_no_flag, names.SEQUENCE, names.SEQUENCE_IN_TRAFFIC)),
    (reasons.CHECKSUM, partial(_named_and_no_flag, names.CHECKSUM, names.NEVER)),
    (reasons.ROW_NUMBER, partial(_named_and_no_flag, names.PACKET_NUMBER, names.NEVER)),
    (reasons.ROW_NUMBER, partial(_named_and_varied, names.ROW_NUMBER, 0.6, 5)),
    (reasons.ROW_NUMBER, _running_count),
    (reasons.ROW_NUMBER, _counter),
    (reasons.IDENTIFIER, _named_id),
    (reasons.IDENTIFIER, _unique_words),
    (reasons.SUBJECT_ID, _subject_id),
    (reasons.IDENTIFIER, _numbering),
)


def find_leak(column: Suspect) -> tuple[Reason | None, float]:
    """Find the first rule that holds, if any, and the fewest rows that could change whether one does."""
    margin = enough = float(reach(column.rows))
    for reason, rule in RULES:
        ruling = every(rule(column), enough)
        if ruling.holds:
            return reason, ruling.margin
        margin = min(margin, ruling.margin)
    return None, margin
