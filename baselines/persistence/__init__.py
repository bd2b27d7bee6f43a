"""Saved models: their file format, and the annotation of new images with them."""
