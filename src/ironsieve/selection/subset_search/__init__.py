"""Methods that search among subsets of the columns."""
