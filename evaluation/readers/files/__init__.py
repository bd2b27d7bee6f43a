"""Size-limited access to files and archives, and text encoding detection."""
