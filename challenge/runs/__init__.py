"""Submitted runs and their scores."""
