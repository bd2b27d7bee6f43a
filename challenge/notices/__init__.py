"""Announcements and outgoing email."""
