"""The vector kernel that counts 64 columns at once."""
