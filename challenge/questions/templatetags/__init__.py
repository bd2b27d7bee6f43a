"""Template tags of the questions app."""
