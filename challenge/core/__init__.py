"""Exceptions, database helpers, form fields and file storage. Imports no app."""
