"""Metrics that compare predicted labels with true labels."""
