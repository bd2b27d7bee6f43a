"""The command that repeats a site's baseline offline."""

from irmaboard.baselines.presets import PRESETS
from irmaboard.challenge.baselines.models import Baseline


def build_offline_command(baseline: Baseline) -> str:
    """Return the `irmaboard baseline run` command with the options and seed of `baseline`."""
    overrides = PRESETS[baseline.preset].format_overrides(baseline.options)
    parts = [f"irmaboard baseline run {baseline.preset} data --out run.csv"]
    parts += [f"--set {override}" for override in overrides]
    return " ".join(parts + ([f"--seed {baseline.seed}"] if baseline.seed else []))
