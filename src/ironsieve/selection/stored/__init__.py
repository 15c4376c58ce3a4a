"""The file in which a selection is kept. docs/format.md describes it."""
