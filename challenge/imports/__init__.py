"""The files that organizers upload, and their import by a worker."""
