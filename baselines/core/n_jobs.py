"""The `n_jobs` parameter of the estimators."""

from numbers import Integral

from joblib import cpu_count


def resolve_n_jobs(n_jobs: int | None) -> int:
    """Return the number of threads for scikit-learn's `n_jobs` convention.

    None means 1, -1 means all CPUs, -2 all but one, and so on. `joblib.effective_n_jobs` is not
    used because it describes joblib's process backend, and returns 1 in a daemon process.
    """
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(int(cpu_count() + 1 + n_jobs), 1)
