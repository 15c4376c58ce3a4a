"""Codes and weights to count tables."""
