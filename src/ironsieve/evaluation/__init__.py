"""Audits, validation and the experiment of Gupta et al."""
