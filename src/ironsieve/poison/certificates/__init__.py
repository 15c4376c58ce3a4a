"""Bounds on what poison can do to each table, and the search over reachable sets."""
