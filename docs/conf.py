import runpy
from pathlib import Path

project = html_title = "ironsieve"
extensions = ["myst_parser"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
smartquotes = False  # It would turn the two hyphens of an option into a dash.

# The API page follows the docstrings, so it is written for each build.
runpy.run_path(str(Path(__file__).with_name("api.py")), run_name="__main__")
