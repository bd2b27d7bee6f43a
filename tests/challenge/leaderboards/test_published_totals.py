"""The published totals of 2009 appear only on a board that is comparable to them."""

import pytest
from django.test import Client

from tests.helpers.site import (
    build_upload_form,
    drain_queues_with_statistics,
    get_leaderboard,
    publish_directory,
)


@pytest.fixture
def real_benchmark(organizer, real_data):
    publish_directory(real_data / "irma2009", "real", owner=organizer, benchmark=True)


def test_totals_appear_only_on_the_total_board_of_the_real_benchmark(
    real_benchmark, benchmark, real_data
):
    publish_directory(real_data / "irma2009", "hidden")
    assert get_leaderboard("real")["published"]["Idiap"] == 899.16
    assert get_leaderboard("real")["rows"] == []
    assert "not recomputed" in Client().get("/challenges/real/leaderboard/").text
    assert get_leaderboard("real", scheme="2008")["published"] == {}
    assert [get_leaderboard(slug)["published"] for slug in ("open", "hidden")] == [{}, {}]


def test_truth_correction_removes_the_totals(real_benchmark, organizer_client):
    first_row = organizer_client.get("/challenges/real/truth").getvalue().decode().splitlines()[1]
    form = build_upload_form(f"image_id,2005\n{first_row.split(',')[0]},57".encode())
    assert organizer_client.api.post("/api/v1/challenges/real/correction", form).status_code == 202
    organizer_client.post_action("real", "apply-correction")
    drain_queues_with_statistics()
    assert get_leaderboard("real")["published"] == {}
