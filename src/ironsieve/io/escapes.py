"""Keep users' text from acting on the spreadsheet or the terminal that shows it."""

import unicodedata


def printable(text: object) -> str:
    """Escape control codes, line breaks and direction marks, so that a terminal shows them as text."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else character
        for character in str(text)
    )


def escape(text: str) -> str:
    """Put a cell that could run as a formula between single quotes, which reading takes off again.

    Padded or quoted text, which reading would trim, gets them too, and so does text that already looks escaped.
    """
    return f"'{text}'" if _at_risk(text) else text


def unescape(text: str) -> str:
    return text[1:-1] if text[:1] == text[-1:] == "'" and _at_risk(text) else text


def _at_risk(text: str) -> bool:
    quotes = min(len(text) - len(text.lstrip("'")), len(text) - len(text.rstrip("'")))
    core = text[quotes : len(text) - quotes]
    return core.startswith(("=", "+", "-", "@", '"')) or core != core.strip()
