"""Decoding of image files, conversion to PNG, and rendering to 8 bits."""
