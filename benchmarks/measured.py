"""The measured tables, read back from the pages of the manual."""

import re
from itertools import takewhile
from pathlib import Path

from run import SLOT

DOCS = Path(__file__).parents[1] / "docs"


def table(name):
    """Read the first table of a slot, as the cells of each row by heading, under the row's first cell."""
    text = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    slot = {".".join(found.groups()): found[0] for found in SLOT.finditer(text)}[name]
    lines = takewhile(bool, slot[slot.index("|") :].splitlines())
    (_, *headings), _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {title: list(zip(headings, cells, strict=True)) for title, *cells in rows}


def row(name, title):
    """Read the cells, by heading, of the row whose first cell contains `title`."""
    return next(dict(cells) for first, cells in table(name).items() if title in first)


def speedups(cells):
    """Find every ratio, such as "1,229.7x", in the cells."""
    return [float(found.replace(",", "")) for found in re.findall(r"([\d,.]+)x", " ".join(cells))]


def column(name, *headings):
    """Read the cells under some headings, without the row of means."""
    rows = (cells for title, cells in table(name).items() if title != "Geometric mean")
    return [cell for cells in rows for heading, cell in cells if heading in headings]


def held_out():
    """Give each selector's seconds, and its error as a multiple of `residual`'s, on the held-out data sets."""
    ratios = {"residual": 1} | row("quality.summary", "sets held out")
    seconds = row("error_against_time.seconds", "Geometric mean")
    return {selector: (float(seconds[selector]), 1 / float(ratio)) for selector, ratio in ratios.items()}
