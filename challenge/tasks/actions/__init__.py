"""Organizer actions on challenges and phases."""
