"""Terminal output that the commands and the demo share."""
