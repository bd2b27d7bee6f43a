"""Real web, worker and server processes on loopback, for tests and benchmarks."""
