"""The simplest baselines, which any real method should beat."""
