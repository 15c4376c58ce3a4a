"""Saved picks on new rows: whether they are still enough, and how they change safely."""
