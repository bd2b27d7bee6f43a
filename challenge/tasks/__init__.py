"""Challenges and their phases."""
