"""Reading of runs and true labels from tables: image ids, label columns and schemes."""
