"""The audit: selection methods tried against attacks."""
