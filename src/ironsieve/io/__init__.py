"""Bytes to Arrow chunks, and back."""
