"""The public pages of a challenge as static HTML, which needs no server."""
