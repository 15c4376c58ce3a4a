"""Criteria, the greedy loop and the registry of methods."""
