"""Interfaces and numerical helpers that all algorithms share."""
