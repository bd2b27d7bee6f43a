import pytest


@pytest.fixture
def run_ids(shapes, alice, bob, monkeypatch):
    """Alice's run with 1 public and 1 private error, and Bob's with 2 and 2. Plots are empty."""
    monkeypatch.setattr("irmaboard.evaluation.reports.charts.render_svg", lambda *_, **__: "")
    return [
        client.submit_and_score("shapes", shapes.build_run(error_count, error_count))["id"]
        for error_count, client in enumerate((alice, bob), 1)
    ]
