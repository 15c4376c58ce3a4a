"""Terminal, JSON and HTML views of results."""
