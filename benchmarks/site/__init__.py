"""Benchmark the site over HTTP, relative to a minimal Django view on the same CPUs."""
