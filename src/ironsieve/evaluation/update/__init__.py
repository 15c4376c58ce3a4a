"""Select again on new rows, without letting poison take a needed pick away."""
