"""The client wheel that the site builds from its own code, and its routes."""
