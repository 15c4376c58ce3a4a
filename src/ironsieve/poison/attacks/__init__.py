"""The threat model and the attacks."""
