"""Benchmarks of irmaboard against reference implementations.

Each command in docs/performance.md is a module here, run as `python -m benchmarks.NAME`. The other
modules provide their data, and the references: `stock_*` and `plain_evaluator`.
"""
