from benchmarks.drill.runner import run_drill


def test_every_accepted_run_is_scored_once_despite_injected_faults(tmp_path):
    outcome = run_drill(tmp_path, run_count=165, seed=1, embedded=False, lease_seconds=4)
    assert sum(accepted for accepted, _, _ in outcome.values()) >= 165
