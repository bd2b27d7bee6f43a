"""The fault-injection drill on an embedded deployment."""

import pytest

from benchmarks.drill.runner import run_drill


@pytest.mark.processes
def test_embedded_site_loses_no_run_after_kills_or_a_full_disk(tmp_path):
    outcome = run_drill(tmp_path, run_count=105, seed=1, embedded=True, lease_seconds=3)
    assert sum(accepted for accepted, _, _ in outcome.values()) == 105
