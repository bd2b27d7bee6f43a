"""Reference baselines: cues, a classifier and a decision rule. Imports no Django or Celery."""

# The repository root also exposes this directory, and a second name would duplicate its classes.
if __name__ != "irmaboard.baselines":
    raise ImportError(f"Import irmaboard.baselines instead of {__name__}.")
