"""Worker and scheduler processes. A worker claims a job, runs its handler and records the
result."""

# The repository root also exposes this directory, and a second name would duplicate its classes.
if __name__ != "irmaboard.workers":
    raise ImportError(f"Import irmaboard.workers instead of {__name__}.")
