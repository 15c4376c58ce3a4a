"""The one exception that means "the input is at fault"."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Bad data or options. The message names the cause.

    >>> import ironsieve as iv
    >>> iv.select([[0], [1]], [0, 1], method="fischer")
    Traceback (most recent call last):
    ironsieve.errors.InputError: Unknown method 'fischer'. Did you mean 'fisher'?
    """


def unknown(kind: str, given: object, known: Iterable[object]) -> InputError:
    """Make the error for a name that does not exist, with the likeliest replacements."""
    return InputError(f"Unknown {kind} {given!r}. {suggestion(given, known)}")


def suggestion(given: object, known: Iterable[object]) -> str:
    """Say which of the known names was probably meant or, if none is close, list them."""
    names = [str(name) for name in known]
    if close := get_close_matches(str(given), names):
        return f"Did you mean {' or '.join(map(repr, close))}?"
    return f"Choose from {', '.join(map(repr, names[:40]))}{', ...' if len(names) > 40 else '.'}"


def check_number(name: str, value: Any, low: float, high: float = math.inf, whole: bool = False) -> None:
    """Refuse an option that is not a finite number from `low` to `high`."""
    is_number: bool = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value < math.inf):
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {limits}; got {value!r}.")
