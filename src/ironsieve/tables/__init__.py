"""A table as the verbs take it: its cells, its schema and its values."""
