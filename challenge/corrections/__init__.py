"""Corrections to the truth of a published phase."""
