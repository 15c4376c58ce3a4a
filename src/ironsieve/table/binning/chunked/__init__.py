"""Find, for a table in chunks, exactly the bins that it would get in memory."""
