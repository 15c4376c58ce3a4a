"""Selection methods other than the greedy criteria and the subset searches."""
