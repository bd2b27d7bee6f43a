"""Label schemes, file readers, metrics and statistics.

This package imports neither Django nor a learner.
"""

# The repository root also exposes this directory, and a second name would duplicate its classes.
if __name__ != "irmaboard.evaluation":
    raise ImportError(f"Import irmaboard.evaluation instead of {__name__}.")
