"""Parsing of the environment into settings. Offline commands import this package too."""
