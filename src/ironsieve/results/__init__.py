"""Plain, immutable result types."""
