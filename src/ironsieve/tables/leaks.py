"""Columns that tell how the data was gathered, not what the traffic is like.

A name alone misleads (`id.resp_p` is no id) and so does content alone (durations are nearly unique), so
most rules ask for both.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ironsieve.io.arrow import (
    chunks,
    decoded,
    from_numbers,
    is_number,
    is_text,
    matches,
    to_codes,
    to_numbers,
)
from ironsieve.lazy import lazy
from ironsieve.schema.names import is_placeholder, plain_name
from ironsieve.tables.matrix import Matrix

ROW_NUMBER = "row number"
FLOW_ID = "flow id"
IDENTIFIER = "identifier"
ADDRESS = "address: tells the machine, not the behaviour"
SOURCE_PORT = "source port: picked at random by the sender"
TIMESTAMP = "timestamp: tells when the attacks were run"
SECOND_LABEL = "second label"

_IPV4 = r"(\d{1,3}\.){3}\d{1,3}"
_IPV6 = r"([[:xdigit:]]{1,4}:){7}[[:xdigit:]]{1,4}|[[:xdigit:]:]*::[[:xdigit:]:.]*"
IP = f"{_IPV4}|{_IPV6}"
_ADDRESS = rf"({IP})(:\d+)?|([[:xdigit:]]{{2}}[:-]){{5}}[[:xdigit:]]{{2}}"
_CLOCK = r"\d\d?[:.]\d\d([:.]\d\d)?([.,]\d+)?( ?[AP]M)?"
_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]+)[-/. ]\d\d(\d\d)?|[A-Za-z]+ +\d\d?,? \d{4}"

_FROM = "s|src|source|orig|client"
_TO = "d|ds|dst|dest|destination|resp|server"
_SOURCE_PORT_NAME = re.compile(rf"(l4|tcp|udp)?({_FROM})port(num|number)?|port({_FROM})|(id)?origp")
_CATEGORY_NAME = re.compile(
    rf"(l4|tcp|udp)?({_TO})?port(num|number)?|port({_TO})|(id)?respp|(ip|l4|l7)?proto(col)?(num|number|id|type)?"
    "|icmp(type|code)"
)
_ADDRESS_NAME = re.compile(
    rf"(ipv[46])?({_FROM}|{_TO}|remote|local)(ip|mac|(ip|mac)?addr(ess)?)|(ip|eth)(src|dst|addr(ess)?)|id(orig|resp)h"
)
_ROW_NAME = re.compile(r"(row|record|line|frame|pk)?(index|idx|no|nr|num|number|seq)|row|unnamed\d+")
_FLOW_NAME = re.compile(r"(flow|conn|connection|session|stream|community)u?id|uid|(tcp|udp)stream")
_ID_NAME = re.compile(r"(.*[\W_])?(?i:id|uuid|guid)|.*[a-z](Id|ID)")
_STAMP_NAME = re.compile(r"ts|.*timestamp|datetime|.*epoch|[sl]time|(first|last)seen|(start|end)time")
_TIME_NAME = re.compile(r".*(time|date|day|seen|start|end|created|when|first|last).*|ts|t")
_DATE_NAME = re.compile(r".*(?<!up)date|date.*|day|time")
_LABEL_NAME = re.compile(
    r".*(label|class|attack|threat|malware|malicious|benign|intrusion|anomal|verdict|target|family|truth).*"
    r"|(sub|traffic)?(type|cat|category)|y|outcome|result"
)
_NUMBERED_LABEL = re.compile(r"(class|label|target)\d.*")
_NAMED_LEAKS = (_SOURCE_PORT_NAME, _ADDRESS_NAME, _ROW_NAME, _FLOW_NAME, _STAMP_NAME)
_SAMPLE_ROWS = 500


def is_category_name(name: str) -> bool:
    """Destination ports and protocol numbers: 443 is no closer to 444 than to 80."""
    return bool(_CATEGORY_NAME.fullmatch(plain_name(name)))


def may_hold_text(name: str) -> bool:
    """Whether text among this column's numbers is usual, as in the hexadecimal ports of Argus."""
    return is_category_name(name) or bool(_SOURCE_PORT_NAME.fullmatch(plain_name(name)))


def find_leaks(
    names: Sequence[str],
    columns: Sequence[Any],
    among: Sequence[int],
    label: str,
    classes: np.ndarray | None,
    rows: int,
) -> dict[int, str]:
    """`columns` may be runs taken from all down the `rows`."""
    if isinstance(columns, Matrix):  # Making every column would cost more than the selection.
        among = [index for index in among if index in columns.levels or _is_suspect(names[index])]
    reasons = {index: _Column(names[index], columns[index], rows).leak(label, classes) for index in among}
    return {index: reason for index, reason in reasons.items() if reason}


def _is_suspect(name: str) -> bool:
    if is_placeholder(name):
        return False
    plain = plain_name(name)
    return bool(_ID_NAME.fullmatch(name)) or any(
        pattern.fullmatch(plain) for pattern in (*_NAMED_LEAKS, _TIME_NAME, _LABEL_NAME)
    )


class _Column:
    def __init__(self, name: str, values: Any, rows: int) -> None:
        self.rows = rows
        self.name, self.plain, self.values = name, plain_name(name), decoded(values)

    def leak(self, label: str, classes: np.ndarray | None) -> str | None:
        if pa.types.is_nested(self.values.type) or self.values.null_count == len(self.values):
            return None
        if self._named(_NUMBERED_LABEL) and _NUMBERED_LABEL.fullmatch(plain_name(label)):
            return SECOND_LABEL
        if self._named(_LABEL_NAME) and classes is not None and self._restates(classes):
            return SECOND_LABEL
        if self._is_timestamp():
            return TIMESTAMP
        if self._holds(_ADDRESS) and not re.search("version|mask", self.plain):
            return ADDRESS
        if self._named(_ADDRESS_NAME) and not self._is_flag():
            return ADDRESS
        if self._named(_SOURCE_PORT_NAME) and not self._is_flag() and self._mostly_digits():
            return SOURCE_PORT
        if self._holds(rf".*({_IPV4})\D.*({_IPV4}).*") or (self._named(_FLOW_NAME) and self.distinct > 20):
            return FLOW_ID
        if self._counts_rows():
            return ROW_NUMBER
        if _ID_NAME.fullmatch(self.name) and self._is_whole() and self._seldom_repeats():
            return IDENTIFIER
        return None

    @lazy
    def distinct(self) -> int:
        return len(self.values.unique())

    @lazy
    def sample(self) -> Any:
        """Values from all down the column."""
        present = self.values.drop_null()
        return present.take(from_numbers(np.arange(0, len(present), max(1, len(present) // _SAMPLE_ROWS))))

    @lazy
    def numbers(self) -> np.ndarray:
        return to_numbers(self.sample)[0].astype(float) if is_number(self.values) else np.empty(0)

    def _named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(self.plain))

    def _holds(self, pattern: str) -> bool:
        return is_text(self.values) and matches(self.sample, pattern).mean() > 0.8

    def _is_whole(self) -> bool:
        return np.array_equal(self.numbers, np.rint(self.numbers))

    def _seldom_repeats(self) -> bool:
        return self.distinct > max(20, len(self.values) / 5)

    def _is_flag(self) -> bool:
        return self.distinct <= 2 and set(self.values.drop_null().unique().to_pylist()) <= {0, 1}

    def _mostly_digits(self) -> bool:
        return is_number(self.values) or self._holds(r"\d+|0x\w+|-")

    def _ascends(self) -> bool:
        if is_text(self.values) or len(self.sample) < 20:
            return False
        steps = pc.greater(self.sample[1:], self.sample[:-1])
        return to_numbers(steps)[0].mean() > 0.9

    def _is_timestamp(self) -> bool:
        kind = self.values.type
        if pa.types.is_timestamp(kind) or self._holds(rf"(?i)({_DATE})[T ]+{_CLOCK}.*"):
            return True
        if pa.types.is_date(kind) or self._holds(_DATE):
            return self._named(_TIME_NAME) or is_placeholder(self.name) or self._ascends()
        if self._named(_STAMP_NAME):
            return self.distinct > 20
        if not self._named(_TIME_NAME):
            return False
        if pa.types.is_time(kind) or self._holds(r"\d\d?[:.]\d\d[:.]\d\d.*"):
            return self.plain == "time"
        if not len(self.numbers):
            return False
        low, high = np.sort(self.numbers)[[len(self.numbers) // 10, -1 - len(self.numbers) // 10]]
        since_1970 = any(6e8 * unit < low < high < min(4e9 * unit, 1.5 * low) for unit in (1, 1e3, 1e6, 1e9))
        is_spreadsheet_date = self._named(_DATE_NAME) and 32_874 < low < high < 55_000  # From 1990 to 2050.
        return (
            since_1970
            or is_spreadsheet_date
            or (self.plain in ("time", "frametime", "frametimerelative") and self._ascends())
        )

    def _counts_rows(self) -> bool:
        """Under any name if it restarts, as in joined files. Selection finds those that never repeat."""
        if not pa.types.is_integer(self.values.type) or self.values.null_count or len(self.values) < 20:
            return False
        if self._named(_ROW_NAME) and self._seldom_repeats():
            return True
        first = to_numbers(chunks(self.values)[0][:20])[0]
        if np.count_nonzero(first[1:] - first[:-1] == 1) < len(first) - 3:
            return False
        numbers = to_numbers(self.values)[0]
        restarts = self.distinct < len(numbers) or int(numbers.max()) - int(numbers.min()) + 1 < self.rows
        # Hours and days count up too, but start again sooner.
        return bool(restarts and self.distinct > 60 and np.mean(np.diff(numbers) == 1) > 0.9)

    def _restates(self, classes: np.ndarray) -> bool:
        """Whether it all but fixes the label, or the label all but fixes it."""
        if not 2 <= self.distinct <= min(1000, len(classes) / 2):
            return False
        own = to_codes(self.values)[0].astype(np.int64) + 1
        return _predicts(own, classes) or _predicts(classes, own)


def _predicts(given: np.ndarray, target: np.ndarray) -> bool:
    """Whether knowing `given` removes 95% of the errors of always guessing the commonest target."""
    width = int(target.max()) + 1
    cells, counts = np.unique(given * width + target, return_counts=True)
    best = np.zeros(int(given.max()) + 1, int)
    np.maximum.at(best, cells // width, counts)
    return bool(len(target) - best.sum() < 0.05 * (len(target) - np.bincount(target).max()))
