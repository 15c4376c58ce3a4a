"""Rules that cut a column's values into a few levels."""
