"""Write and read the JSON object of a saved selection, with its version and its checksum."""

import json
import os
import struct
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from ironsieve.errors import InputError
from ironsieve.io.files import naming
from ironsieve.io.write import whole_or_nothing
from ironsieve.selection.stored.values import JsonObject

FORMAT = "ironsieve selection"
VERSION = 1
MOST_BYTES = 2**28
_NOT_SAVED = (
    "This is not a saved selection. Write one with --save or `Selection.save`. In a command, it comes before the "
    "files of rows."
)

Content = TypeVar("Content")


def write_document(content: Mapping[str, object], path: str | os.PathLike) -> None:
    """Write the file, whole or not at all."""
    from importlib.metadata import version  # Slow to import, and reading does without it.

    document = {"format": FORMAT, "version": VERSION, "written_by": f"ironsieve {version('ironsieve')}"}
    document |= content
    document["digest"] = digest(document)
    text = _laid_out(document | {"checksum": checksum(document)})
    if len(text) >= MOST_BYTES:
        raise InputError(
            f"{path}: The selection is past the limit of {MOST_BYTES >> 20} MiB for a saved one."
        )
    with whole_or_nothing(Path(path)) as draft:
        draft.write_text(f"{text}\n", "ascii")


def read_document(path: str | os.PathLike, interpret: Callable[[JsonObject], Content]) -> Content:
    """Read the file and `interpret` its fields. Whatever is wrong with it becomes an error that names it."""
    with naming(path), Path(path).open("rb") as stream:
        if b"{" not in stream.peek(100)[:100] or os.fstat(stream.fileno()).st_size > MOST_BYTES:
            raise InputError(_NOT_SAVED)
        try:
            return interpret(_verified(json.loads(stream.read(MOST_BYTES))))
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
            how = " is missing or unknown" * isinstance(error, KeyError)
            raise InputError(f"The saved selection is damaged: {error}{how}.") from error


def digest(document: Mapping[str, object]) -> str:
    """Do as `checksum` with each number as the bits of its value, so that 1.0 may be written again as 1."""
    text = json.dumps({key: value for key, value in document.items() if key != "digest"})
    return checksum(json.loads(text, parse_int=_bits, parse_float=_bits))


def _bits(numeral: str) -> str:
    return struct.pack(">d", float(numeral) + 0.0).hex()  # The sum makes -0 into 0.


def checksum(document: Mapping[str, object]) -> str:
    """Hash every other field, in a form that spacing and the order of keys do not change."""
    others = {key: value for key, value in document.items() if key != "checksum"}
    return sha256(json.dumps(others, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _verified(document: object) -> JsonObject:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(_NOT_SAVED)
    if type(found := document["version"]) is not int or found < 1:
        raise ValueError(f"{found!r} is no version")
    if found > VERSION:
        raise InputError(
            f"It has version {found} of the format, which is newer than the version {VERSION} that this "
            "release reads. Upgrade ironsieve."
        )
    if document["checksum"] != checksum(document) and document.get("digest") != digest(document):
        raise ValueError("it was changed after it was written, so its checksum no longer fits")
    return document


def _laid_out(value: object, depth: int = 0) -> str:
    """Give each field of a section, and each object of a list, a line of its own."""
    if value and isinstance(value, dict) and depth < 2:
        ends, items = "{}", [f"{json.dumps(key)}: {_laid_out(own, depth + 1)}" for key, own in value.items()]
    elif value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
        ends, items = "[]", [json.dumps(item, allow_nan=False) for item in value]
    else:
        return json.dumps(value, allow_nan=False)
    margin = "\n" + "  " * depth
    return ends[0] + ",".join(f"{margin}  {item}" for item in items) + margin + ends[1]
