"""Hostile rows: attacks that find them, certificates that bound them, and the audit that measures their harm."""
