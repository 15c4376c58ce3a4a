"""Columns that tell how the data was gathered, not what the rows are like.

A name alone misleads (`id.resp_p` is no id) and so does content alone (durations are nearly unique), so most
rules ask for both. A rule yields its conditions, the cheapest first, and holds if they all do. Each condition
rests on a share of the rows, so that a few rows cannot overturn it.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from ironsieve.schema import set_aside as reasons
from ironsieve.schema import vocabulary as names
from ironsieve.schema.evidence import Evidence
from ironsieve.schema.schema import Kind, reach
from ironsieve.schema.screen import BLOCK, FEWEST_NUMBERED
from ironsieve.schema.set_aside import Reason
from ironsieve.schema.verdicts import Verdict, above, every, some


class Suspect(NamedTuple):
    name: Hashable
    values: Evidence
    in_traffic: bool
    label_name: Hashable
    is_inner: bool
    is_suggestive: bool
    """Whether any pattern may match its name."""

    def named(self, anywhere: str, in_traffic: str = "(?!)") -> Verdict:
        patterns = (anywhere, in_traffic)[: 1 + self.in_traffic]
        return Verdict(self.is_suggestive and any(names.is_named(self.name, pattern) for pattern in patterns))

    def is_no_flag(self) -> Verdict:
        return ~self.values.share("flags", 0.875)


Conditions = Iterator[Verdict]


def _saved_index(column: Suspect) -> Conditions:
    yield column.named(names.SAVED_INDEX)


def _numbered_label(column: Suspect) -> Conditions:
    yield column.named(names.NUMBERED_LABEL)
    yield Verdict(names.is_named(column.label_name, names.NUMBERED_LABEL))


def _second_label(column: Suspect) -> Conditions:
    values = column.values
    yield column.named(names.LABEL)
    yield Verdict(values.label_hashes is not None)
    # Values that seldom repeat would fix any label.
    yield ~values.seldom_repeats()
    yield some((values.fixes_label(), values.is_fixed_by_label()))


def _dated(column: Suspect) -> Conditions:
    values = column.values
    yield Verdict(values.kind == Kind.DATE)
    if column.named(rf"{names.TIMESTAMP}|date|day|time|ts", names.TIME).holds:
        return
    in_order = every((~values.share("falls", 0.1, 2), above(values.rows, 19)))
    yield some((in_order, values.share("clocks", 0.5) if column.in_traffic else Verdict(False)))


def _named_timestamp(column: Suspect) -> Conditions:
    yield column.named(names.TIMESTAMP, names.TIMESTAMP_IN_TRAFFIC)
    yield column.is_no_flag()


def _timed(column: Suspect) -> Conditions:
    values = column.values
    yield column.named(names.TIME)
    yield Verdict(values.kind == Kind.NUMBER)
    yield some(
        (
            values.share("epochs", 0.75),
            every((column.named(names.DATE), values.share("day numbers", 0.75))),
            every((column.named("time|ts"), values.share("rises", 0.75, 2), above(values.rows, 19))),
            every((column.named("time"), values.share("measures", 0.5))),
        )
    )


def _holds_addresses(column: Suspect) -> Conditions:
    yield column.values.share("addresses", 0.125)
    yield Verdict(not names.is_named(column.name, ".*(version|mask).*"))


def _named_address(column: Suspect) -> Conditions:
    yield column.named(names.ADDRESS, names.ADDRESS_IN_TRAFFIC)
    yield column.is_no_flag()


def _source_port(column: Suspect) -> Conditions:
    yield column.named(f"{names.SOURCE_PORT}|{names.SOURCE_PORT_IN_TRAFFIC}")
    yield column.is_no_flag()
    if not column.named(names.SOURCE_PORT, names.SOURCE_PORT_IN_TRAFFIC).holds:
        yield column.values.share("high ports", 0.25)
        yield column.named(".*port")
    elif not column.in_traffic:  # A ship's source port is a place.
        yield column.values.share("numbers", 0.25)


def _holds_flow_ids(column: Suspect) -> Conditions:
    yield column.values.share("flow ids", 0.125)


def _named_flow_id(column: Suspect) -> Conditions:
    yield column.named(names.FLOW_ID)
    yield column.values.distinct_above(0.02, 20)


def _named_row_number(column: Suspect) -> Conditions:
    yield column.named(names.ROW_NUMBER)
    yield column.values.distinct_above(0.6, 5)


def _counter(column: Suspect) -> Conditions:
    values = column.values
    if values.summary.screen.rules_out_counter(values.rows):
        yield Verdict(False, reach(values.rows))
    yield Verdict(not names.is_named(column.name, ".*rank.*"))
    yield above(values.rows, 19)
    yield values.share("small steps", 0.85, 2)
    # Hours and years count up too, but start again sooner.
    yield some((values.distinct_above(0.9), values.distinct_above(0.02, 60)))


def _named_id(column: Suspect) -> Conditions:
    yield Verdict(names.is_id_name(column.name))
    yield column.values.distinct_above(0.2, 20)


def _subject_id(column: Suspect) -> Conditions:
    yield Verdict(names.is_id_name(column.name) or column.named(names.SUBJECT).holds)
    yield Verdict(column.values.label_hashes is not None)
    yield column.values.has_many_groups()
    yield column.values.fixes_label()


def _unique_words(column: Suspect) -> Conditions:
    yield column.values.share("words", 0.5)
    yield above(column.values.rows, 9)
    yield column.values.distinct_above(0.9)


def _numbering(column: Suspect) -> Conditions:
    """Whole numbers that lie too densely to avoid repeats by chance were handed out, unless they are ranks."""
    values = column.values
    yield Verdict(not column.is_inner)
    yield Verdict(not names.is_named(column.name, ".*rank.*"))
    yield above(values.rows, FEWEST_NUMBERED - 1)
    yield values.share("numbers", 0.5)
    yield values.distinct_above(0.95)
    yield values.is_crowded()
    yield some((~values.looks_like_ranks(), values.fixes_label(BLOCK, 0.05)))


RULES: tuple[tuple[Reason, Callable[[Suspect], Conditions]], ...] = (
    (reasons.SAVED_INDEX, _saved_index),
    (reasons.SECOND_LABEL, _numbered_label),
    (reasons.SECOND_LABEL, _second_label),
    (reasons.TIMESTAMP, _dated),
    (reasons.TIMESTAMP, _named_timestamp),
    (reasons.TIMESTAMP, _timed),
    (reasons.ADDRESS, _holds_addresses),
    (reasons.ADDRESS, _named_address),
    (reasons.SOURCE_PORT, _source_port),
    (reasons.FLOW_ID, _holds_flow_ids),
    (reasons.FLOW_ID, _named_flow_id),
    (reasons.ROW_NUMBER, _named_row_number),
    (reasons.ROW_NUMBER, _counter),
    (reasons.IDENTIFIER, _named_id),
    (reasons.IDENTIFIER, _unique_words),
    (reasons.SUBJECT_ID, _subject_id),
    (reasons.IDENTIFIER, _numbering),
)


def find_leak(column: Suspect) -> tuple[Reason | None, float]:
    """Find the first rule that holds, if any, and the fewest rows that could change whether one does."""
    margin: float = reach(column.values.rows)
    for reason, rule in RULES:
        verdict = every(rule(column), reach(column.values.rows))
        if verdict.holds:
            return reason, min(verdict.margin, reach(column.values.rows))
        margin = min(margin, verdict.margin)
    return None, margin
