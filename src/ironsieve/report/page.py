"""Results as one HTML page that needs no network and runs no script."""

import math
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from ironsieve.io.write import whole_or_nothing
from ironsieve.results.audit import Findings
from ironsieve.results.view import percent, printable


def render(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("ironsieve.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": percent, "printable": printable, "log1p": math.log1p}
    return environment.get_template(template).render(**values)


def audit_page(findings: Findings) -> str:
    papers = [ratio for ratio in findings.ratios if ratio in (0.01, 0.05, 0.1, 0.2)]
    return render(
        "audit.html",
        audit=findings,
        outcomes={(each.method, each.attack, each.ratio): each for each in findings.outcomes},
        tabled=papers if len(papers) == 4 and len(findings.ratios) > 6 else findings.ratios,
    )


class Reported(ABC):
    @abstractmethod
    def _page(self) -> str: ...

    def to_html(self, path: str | os.PathLike | None = None) -> str:
        """One page that needs no network, written to `path` if that is given."""
        page = self._page()
        if path is not None:
            with whole_or_nothing(Path(path)) as draft:
                draft.write_text(page, "utf-8")
        return page
