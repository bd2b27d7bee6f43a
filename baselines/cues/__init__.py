"""Cues: feature extractors that map one image to a vector."""
