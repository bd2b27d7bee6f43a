import pytest

from irmaboard.baselines.core.n_jobs import resolve_n_jobs


@pytest.mark.parametrize(
    ("n_jobs", "expected"), [(None, 1), (1, 1), (12, 12), (-1, 8), (-2, 7), (-20, 1)]
)
def test_n_jobs_follows_scikit_learn_convention(monkeypatch, n_jobs, expected):
    monkeypatch.setattr("irmaboard.baselines.core.n_jobs.cpu_count", lambda: 8)
    assert resolve_n_jobs(n_jobs) == expected


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_invalid_n_jobs_raises_value_error(n_jobs):
    with pytest.raises(ValueError, match=f"n_jobs .*{n_jobs!r}"):
        resolve_n_jobs(n_jobs)
