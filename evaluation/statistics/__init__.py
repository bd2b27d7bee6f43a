"""Confidence intervals, significance tests and the Ladder, from per-image errors."""
