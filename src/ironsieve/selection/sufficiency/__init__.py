"""Whether a set of columns is enough for a detector, whichever of the rows are hostile."""
