import runpy
import subprocess
import sys
from pathlib import Path

project = html_title = "ironsieve"
extensions = ["myst_parser"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
smartquotes = False  # It would turn the two hyphens of an option into a dash.

# The API page follows the docstrings, so it is written for each build.
runpy.run_path(str(Path(__file__).with_name("api.py")), run_name="__main__")

# The grids take a quarter of an hour to measure, so they are written only for `sphinx-build -t grids`.
if "grids" in globals()["tags"]:
    with Path(__file__).with_name("grids.md").open("w") as page:
        subprocess.run(
            [sys.executable, Path(__file__).parents[1] / "benchmarks/everything.py"], stdout=page, check=True
        )
