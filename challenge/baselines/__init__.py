"""Baselines that the site's workers compute, for the organizers or for a team."""
