"""What is set aside, bins and row weights."""
