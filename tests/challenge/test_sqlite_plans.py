"""SQLite's query plans for a participant's requests.

The site never runs ANALYZE, so the plans of a small database are those of a large one.
"""

import re

import pytest
from django.db import connection

PAGES = ("", "submit/", "runs/", "team/", "leaderboard/", "leaderboard/?runs=all", "baselines/")
#: Matches a plan step that scans a large table, or narrows it only by phase or truth.
FULL_SCAN_PATTERN = (
    r"(runs_|leaderboards_[ls]\w+ing|jobs_job)\w*( .*\((phase|truth)_id=\?( AND truth_id=\?)?\))?$"
)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by its statistics")
def test_participant_queries_do_not_scan_all_runs(blind, alice):
    parameters_by_sql = {}

    def record_query(execute, sql, parameters, *rest):
        parameters_by_sql[sql] = parameters
        return execute(sql, parameters, *rest)

    alice.join_challenge("blind")
    with connection.execute_wrapper(record_query):
        run_id = alice.submit_and_score("blind", alice.build_constant_run("blind"))["id"]
        for url in (f"/runs/{run_id}/", *(f"/challenges/blind/{page}" for page in PAGES)):
            assert alice.browser.get(url).status_code == 200
    steps = [
        (step, sql)
        for sql, parameters in parameters_by_sql.items()
        if sql.startswith(("SELECT", "UPDATE"))
        for *_, step in connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}", parameters)
    ]
    assert any("runs_run" in step for step, _ in steps)
    assert [plan_step for plan_step in steps if re.search(FULL_SCAN_PATTERN, plan_step[0])] == []
