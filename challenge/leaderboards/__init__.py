"""Leaderboards: precomputed standings, their statistics, and the export of results."""
