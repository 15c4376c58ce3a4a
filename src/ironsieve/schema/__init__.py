"""Every decision that is taken from the data: column types, the label and leaks."""
