"""Execution of a baseline: input checks, feature extraction, caching and progress tracking."""
