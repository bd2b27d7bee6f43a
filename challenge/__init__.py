"""The Django site. Each app covers one subject; pages, API and commands share its services."""

# The repository root also exposes this directory, and a second name would duplicate its classes.
if __name__ != "irmaboard.challenge":
    raise ImportError(f"Import irmaboard.challenge instead of {__name__}.")
