"""Analyses that a worker computes on request: run reports, run comparisons and paper packs."""
