"""Residual selection: pick the column that best explains what a model of the picks still gets wrong."""
