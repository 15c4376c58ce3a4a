"""Results as one HTML page that needs no network and runs no script."""

import math
import os
import shlex
import sys
from abc import ABC, abstractmethod
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

from ironsieve.io.write import whole_or_nothing
from ironsieve.report.charts import axis
from ironsieve.report.view import percent, printable, signed_points


def render(template: str, **values: Any) -> str:
    """Fill in one of the templates."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("ironsieve.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "percent": percent,
        "printable": printable,
        "log1p": math.log1p,
        "points": signed_points,
    }
    environment.globals |= {"axis": axis, "made": _provenance()}
    return environment.get_template(template).render(**values)


def _provenance() -> dict[str, Any]:
    """Say when and how a page is made. Only the command line knows its files."""
    context = click.get_current_context(silent=True)
    is_ours = context is not None and (context.command.callback.__module__ or "").startswith("ironsieve.")
    files = context.params.get("files", ()) if context and is_ours else ()
    return {
        "date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "version": version("ironsieve"),
        "command": shlex.join(["ironsieve", *sys.argv[1:]]) if is_ours else None,
        "files": [Path(file).name for file in files],
    }


class Reported(ABC):
    """A result that has an HTML report."""

    @abstractmethod
    def _page(self) -> str: ...

    def to_html(self, path: str | os.PathLike | None = None) -> str:
        """Return the report as one HTML page that needs no network, and write it to `path` if that is given."""
        page = self._page()
        if path is not None:
            with whole_or_nothing(Path(path)) as draft:
                draft.write_text(page, "utf-8")
        return page
