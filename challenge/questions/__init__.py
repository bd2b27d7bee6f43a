"""Questions that organizers ask at registration and on each run, and their answers."""
