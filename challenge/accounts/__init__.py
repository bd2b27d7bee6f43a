"""User accounts, email addresses and API tokens."""
