"""Organizers' search in the lists of teams, invitations and accepted terms."""

import pytest


@pytest.mark.parametrize(
    ("search", "team_names", "invitation_count"),
    [("BOB@example", ["bob"], 0), ("équipe", ["Équipe"], 0), ("carol@", [], 1)],
)
def test_api_filters_by_team_name_or_address(
    shapes, organizer_client, alice, search, team_names, invitation_count
):
    alice.post_action("shapes", "rename-team", name="Équipe")
    organizer_client.post_action("shapes", "invite", people=["carol@example.org"])
    response = organizer_client.get("/challenges/shapes/teams", search=search).json()
    assert [team["name"] for team in response["teams"]] == team_names
    assert len(response["invitations"]) == invitation_count


def test_pages_filter_by_address(shapes, organizer_client):
    for page_name in ("teams", "terms"):
        url = f"/challenges/shapes/manage/{page_name}/?search=bob@example"
        page = organizer_client.browser.get(url).text
        assert ">bob" in page
        assert "alice" not in page
