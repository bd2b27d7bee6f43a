"""The sample challenges of `irmaboard demo`, and their synthetic images and teams."""
