"""From a table and options to coded rows, their weights, and the columns that may be picked."""
