"""Readers, writers, known layouts and column types."""
