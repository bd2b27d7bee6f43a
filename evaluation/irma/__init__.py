"""The IRMA code: the structure of its code table, and the published scores of the 2009 task."""
