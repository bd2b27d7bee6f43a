"""Template tags for notices and invitations."""
