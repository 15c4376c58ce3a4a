"""The one exception that means "the input is at fault"."""

from collections.abc import Iterable
from difflib import get_close_matches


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
