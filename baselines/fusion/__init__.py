"""The most accurate baseline: several cues in one kernel, with calibrated probabilities."""
