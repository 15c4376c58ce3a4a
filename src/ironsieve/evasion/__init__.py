"""Measure how a detector on the picks holds up when cells of attack rows are rewritten."""
