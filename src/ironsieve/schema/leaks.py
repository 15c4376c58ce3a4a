"""Columns that tell how the data was gathered, not what the rows are like.

A name alone misleads (`id.resp_p` is no id) and so does content alone (durations are nearly unique), so most
rules ask for both. Each test of the content rests on a share of the rows, so that a few cannot overturn it.
"""

from functools import partial

import numpy as np

from ironsieve.schema import screen
from ironsieve.schema import set_aside as reasons
from ironsieve.schema.evidence import (
    Suspect,
    Test,
    all_of,
    any_of,
    distinct_above,
    given,
    has_many_groups,
    holds,
    looks_like_ranks,
    named,
    no,
    predicts,
    rows_from,
    share,
    spelled,
)
from ironsieve.schema.schema import Kind, reach
from ironsieve.schema.set_aside import Reason
from ironsieve.schema.survey import Survey
from ironsieve.schema.vocabulary import IN_TRAFFIC, NAMES, is_id_name, is_named


def _is_epoch(value: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.any([(value > 9e8 * unit) & (value < 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)], axis=0)


def _is_day_number(value: np.ndarray, _: np.ndarray) -> np.ndarray:
    return (value > 32_874) & (value < 55_000)  # A spreadsheet's, from 1990 to 2050.


def _is_high_port(value: np.ndarray, _: np.ndarray) -> np.ndarray:
    return (value == np.floor(value)) & (value >= 1024) & (value < 2**16)


def _is_small_step(value: np.ndarray, before: np.ndarray) -> np.ndarray:
    return (value == np.floor(value)) & (value > before) & (value <= before + screen.SMALL_STEP)


def is_doubtful(survey: Survey, position: int) -> bool:
    """Whether the screen leaves it open that a column is a counter or holds serial numbers."""
    rows, is_open = survey.summary(position).rows, screen.may_be_numbered(position, survey.width, survey.rows)
    return screen.is_doubtful(rows["odd steps"], rows["stale"], survey.rows, is_open)


_NUMBERED_LABEL = r"(class|label|target)\d.*"
_NO_FLAG = no(share(lambda value, _: (value == 0) | (value == 1), 0.875))
_RISES = all_of(rows_from(20), share(np.greater, 0.75, 2))
_IN_TRAFFIC = given(lambda column: column.in_traffic)
_ID_NAME = given(lambda column: is_id_name(column.name))
_REPEATS = no(distinct_above(0.5, every_row=True))
_LABEL_TELLS_IT = partial(predicts, is_given=False)
_MAY_BE_NUMBERED = all_of(
    given(lambda column: is_doubtful(column.survey, column.position)),
    no(spelled(".*rank.*")),
    holds("numbers", 0.5),
)

RULES: tuple[tuple[Reason, Test], ...] = (
    (reasons.SAVED_INDEX, named("saved index")),
    (
        reasons.SECOND_LABEL,
        all_of(
            spelled(_NUMBERED_LABEL),
            given(lambda column: column.label and is_named(column.label.name, _NUMBERED_LABEL)),
        ),
    ),
    # Values that seldom repeat would predict any label.
    (reasons.SECOND_LABEL, all_of(named("label"), _REPEATS, any_of(predicts, _LABEL_TELLS_IT))),
    # A label that was worked out from an honest column often keeps that column's name.
    (
        reasons.SECOND_LABEL,
        all_of(
            given(lambda column: column.label and column.name == column.label.name),
            _REPEATS,
            predicts,
            _LABEL_TELLS_IT,
        ),
    ),
    (
        reasons.TIMESTAMP,
        all_of(
            given(lambda column: column.holds_dates),
            any_of(
                spelled(f"{NAMES['timestamp']}|date|day|time|ts", NAMES["time"]),
                all_of(rows_from(20), share(np.greater_equal, 0.9, 2)),
                all_of(_IN_TRAFFIC, share(lambda microseconds, _: microseconds % 86_400e6 > 0, 0.5)),
            ),
        ),
    ),
    (reasons.TIMESTAMP, all_of(named("timestamp"), _NO_FLAG)),
    (
        reasons.TIMESTAMP,
        all_of(
            named("time"),
            given(lambda column: column.schema.kind == Kind.NUMBER),
            any_of(
                share(_is_epoch, 0.75),
                all_of(spelled(r"date.*|.*[^p]date|day|time"), share(_is_day_number, 0.75)),
                all_of(spelled("time|ts"), _RISES),
                all_of(spelled("time"), holds("measures", 0.5)),
            ),
        ),
    ),
    (reasons.ADDRESS, all_of(holds("addresses", 0.125), no(spelled(".*(version|mask).*")))),
    (reasons.ADDRESS, all_of(named("address"), _NO_FLAG)),
    # A ship's source port is a place.
    (
        reasons.SOURCE_PORT,
        all_of(named("source port"), _NO_FLAG, any_of(_IN_TRAFFIC, holds("numbers", 0.25))),
    ),
    (
        reasons.SOURCE_PORT,
        all_of(spelled(IN_TRAFFIC["source port"]), spelled(".*port"), share(_is_high_port, 0.25)),
    ),
    (reasons.FLOW_ID, any_of(holds("flow ids", 0.125), all_of(named("flow id"), distinct_above(0.02, 20)))),
    (reasons.SEQUENCE_NUMBER, all_of(named("sequence number"), _NO_FLAG)),
    (reasons.CHECKSUM, all_of(named("checksum"), _NO_FLAG)),
    (reasons.ROW_NUMBER, all_of(named("packet number"), _NO_FLAG)),
    (reasons.ROW_NUMBER, all_of(named("row number"), distinct_above(0.6, 5))),
    (reasons.ROW_NUMBER, all_of(named("running count"), _RISES)),
    (
        reasons.ROW_NUMBER,
        all_of(
            _MAY_BE_NUMBERED,
            rows_from(20),
            share(_is_small_step, 0.85, 2),
            # Hours and years count up too, but start again sooner.
            any_of(distinct_above(0.02, 60), distinct_above(0.9)),
        ),
    ),
    (reasons.IDENTIFIER, all_of(_ID_NAME, distinct_above(0.2, 20))),
    (reasons.IDENTIFIER, all_of(holds("words", 0.5), rows_from(10), distinct_above(0.9))),
    (reasons.SUBJECT_ID, all_of(any_of(_ID_NAME, named("subject")), has_many_groups, predicts)),
    # Whole numbers that lie too densely to avoid repeats by chance were handed out, unless they are ranks.
    (
        reasons.IDENTIFIER,
        all_of(
            _MAY_BE_NUMBERED,
            given(
                lambda column: screen.may_be_numbered(
                    column.position, column.survey.width, column.survey.rows
                )
            ),
            rows_from(screen.FEWEST_NUMBERED),
            distinct_above(0.95),
            no(distinct_above(0.2, block=screen.BLOCK)),
            any_of(no(looks_like_ranks), partial(predicts, block=screen.BLOCK, most_errors=0.05)),
        ),
    ),
)
"""Each reason, with a test that is enough for it."""


def find_leak(column: Suspect) -> tuple[Reason | None, float]:
    """Find the first rule that holds, if any, and the fewest rows that could change whether one does."""
    least = float(reach(column.survey.rows))
    for reason, test in RULES:
        is_leak, margin = test(column)
        if is_leak:
            return reason, margin
        least = min(least, margin)
    return None, least
