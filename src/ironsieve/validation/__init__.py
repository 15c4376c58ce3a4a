"""Validation: detectors trained on the picks, and tested on other rows."""
