"""Keep text in a CSV file from running as a spreadsheet formula, in a way that reading undoes.

Text at risk goes between single quotes. So does padded or quoted text, which reading would trim, and text
that already looks escaped.
"""


def escape(text: str) -> str:
    return f"'{text}'" if _at_risk(text) else text


def unescape(text: str) -> str:
    return text[1:-1] if text[:1] == text[-1:] == "'" and _at_risk(text) else text


def _at_risk(text: str) -> bool:
    quotes = min(len(text) - len(text.lstrip("'")), len(text) - len(text.rstrip("'")))
    core = text[quotes : len(text) - quotes]
    return core.startswith(("=", "+", "-", "@", '"')) or core != core.strip()
