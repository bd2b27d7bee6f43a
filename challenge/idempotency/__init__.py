"""Processes a repeated POST request once, and replays its response."""
