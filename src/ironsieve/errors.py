"""The one exception that means "the input is at fault"."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Bad data or options. The message names the cause."""


def unknown(kind: str, given: object, known: Iterable[object]) -> InputError:
    """An error for a name that does not exist, with the likeliest replacements."""
    names = [str(name) for name in known]
    if close := get_close_matches(str(given), names):
        hint = f"Did you mean {' or '.join(map(repr, close))}?"
    else:
        hint = f"Choose from {', '.join(map(repr, names[:40]))}{', ...' if len(names) > 40 else '.'}"
    return InputError(f"Unknown {kind} {given!r}. {hint}")


def check_number(name: str, value: Any, low: float, high: float = math.inf, whole: bool = False) -> None:
    is_number: bool = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value < math.inf):
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {limits}; got {value!r}.")
