project = html_title = "ironsieve"
extensions = ["myst_parser"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
smartquotes = False  # It would turn the two hyphens of an option into a dash.
