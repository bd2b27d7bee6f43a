"""Writes to challenges, their organizers and pages, and the test sets of their phases."""
