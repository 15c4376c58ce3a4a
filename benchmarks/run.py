"""Measure, and write the results into the manual.

    python benchmarks/run.py [MODULE | MODULE.FUNCTION]...

A page holds each result between `<!-- module.function -->` and `<!-- end -->`. Each runs in a process of its own.
"""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SLOT = re.compile(r"<!-- (\w+)\.(\w+) -->\n.*?<!-- end -->", re.DOTALL)


def measure(page, module, function):
    print(f"{module}.{function}", file=sys.stderr, flush=True)
    command = [sys.executable, "-c", f"import {module}; {module}.{function}()"]
    result = subprocess.run(command, cwd=HERE, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    filled = f"<!-- {module}.{function} -->\n\n{result}\n\n<!-- end -->"
    text = page.read_text("utf-8")
    page.write_text(
        SLOT.sub(lambda slot: filled if slot.groups() == (module, function) else slot[0], text), "utf-8"
    )
    print(result, flush=True)


if __name__ == "__main__":
    pages = sorted((HERE.parent / "docs").glob("*.md"))
    slots = [(page, *names) for page in pages for names in SLOT.findall(page.read_text("utf-8"))]
    for wanted in sys.argv[1:] or [None]:
        chosen = [slot for slot in slots if wanted in (None, slot[1], ".".join(slot[1:]))]
        if not chosen:
            sys.exit(f"No page shows {wanted}.")
        for slot in chosen:
            measure(*slot)
