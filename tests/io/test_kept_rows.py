"""Under a saved schema, each row that goes in comes out."""

import io

import pandas as pd
import pyarrow as pa
import pytest
import test_read

import ironsieve as iv
from ironsieve.io.write import write_delimited

read = test_read.read

HEADER = "title,year,score,label\n"
ROWS = "Up,2009,8.5,good\nHer,2013,7.5,good\nCats,2019,2.5,bad\n" * 3


@pytest.mark.parametrize(
    "row", ["The Big Sleep,,,", "Total,6041,,", "# bot,a,b,", ",,,", "name,years,stars,"]
)
@pytest.mark.parametrize("before", ["", ROWS], ids=["first", "later"])
def test_a_line_that_fills_the_columns_is_a_row(read, row, before):
    live = read(f"{HEADER}{before}{row}\n{ROWS}", "live.csv", like=read(HEADER + ROWS))
    assert live.rows == before.count("\n") + 10


def test_only_the_header_and_plain_comments_are_skipped(read):
    train = read(HEADER + ROWS)
    assert read(f"{HEADER}{ROWS}# May\n\n{HEADER}{ROWS}(18 rows)\n", "live.csv", like=train).rows == 18
    for row in ("The Big Sleep", "Total Recall", "# bot,2020"):
        with pytest.raises(iv.InputError, match="Line 11 has"):
            read(f"{HEADER}{ROWS}{row}\n{ROWS}", "live.csv", like=train)


@pytest.mark.parametrize("values", [[1.5, None], ["a", None], [None, None]])
def test_a_lone_missing_cell_is_written_as_a_row(values):
    write_delimited([pa.table({"only": values})], written := io.BytesIO())
    assert pd.read_csv(io.BytesIO(written.getvalue()))["only"].isna().tolist() == [
        each is None for each in values
    ]


def test_a_terminal_is_sent_no_control_codes():
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    write_delimited([pa.table({"\x1b[2J": ["\x1b]0;title\x07"]})], shown := Terminal())
    assert shown.getvalue().split() == [rb'"\x1b[2J"', rb'"\x1b]0;title\x07"']
