"""Threads, processes, tables in chunks, Dask, scratch files and the memory limit."""
