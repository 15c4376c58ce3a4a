"""Labels that stand in a file of their own, one on each line, as in the NIPS 2003 challenge."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

from ironsieve.errors import InputError
from ironsieve.io.arrow import from_texts, matches
from ironsieve.io.chunk import LABEL_NAMES, MISSING, NUMBER, Block, Chunk
from ironsieve.io.cleaning import clean_text
from ironsieve.io.formats.dialect import SAMPLE_LINES


def labelled(blocks: Iterable[Block], text: str, source: str, name: str) -> Iterator[Block]:
    """Give one file's rows the labels in `text`, the content of the file `source`, as a column `name`."""
    lines = list(map(clean_text, text.lstrip("\ufeff").rstrip().splitlines()))
    if lines and re.search(r"[,;\t]", lines[0]):
        raise InputError(f"{source} must hold one label on each line, but starts with {lines[0][:60]!r}.")
    if lines and _starts_with_header(lines[:SAMPLE_LINES]):  # Later labels cannot shift the others.
        del lines[0]
    start = 0
    for block, following in pairwise(chain(blocks, [None])):
        assert block
        end = start + block.parse(()).rows if following else None
        yield block._replace(parse=partial(_with_labels, block, lines[start:end], source, name, len(lines)))
        start = end or 0


def _starts_with_header(lines: list[str]) -> bool:
    first, *others = lines
    if first in MISSING or first in others or re.fullmatch(NUMBER, first):
        return False
    present = from_texts(list(set(others).difference(MISSING)))
    return first.lower() in (*LABEL_NAMES, "y") or bool(matches(present, NUMBER).all())


def _with_labels(
    block: Block, lines: list[str], source: str, name: str, total: int, as_text: Collection[str]
) -> Chunk:
    chunk = block.parse(as_text)
    if chunk.rows != len(lines):
        raise InputError(f"{source} has {total:,} labels, which is not one for each row.")
    if name in (chunk.names or ()):
        raise InputError(f"It has a column {name!r} of its own, so it cannot take those in {source}.")
    notes = [*chunk.notes, f"Took the labels from {source}."]
    return replace(chunk.with_column(name, from_texts(lines)), notes=notes, label=name)
