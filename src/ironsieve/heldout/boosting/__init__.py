"""Gradient-boosted trees on byte codes: the model that tells what a set of columns knows together."""
