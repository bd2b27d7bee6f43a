from irmaboard.challenge.teams.models import Team
from tests.helpers.site import drain_queues


def test_double_submitted_join_and_leave_forms_run_once(shapes, alice, bob, mailoutbox):
    alice.post_action("shapes", "invite-teammate", username="bob")
    for action, fields in (("join-team", {"team": "alice"}), ("leave-team", {})):
        for _ in range(2):
            url = f"/challenges/shapes/do/{action}/"
            response = bob.browser.post(url, fields | {"csrfmiddlewaretoken": "token"})
            assert response.status_code == 302
        messages = bob.browser.get(response["Location"]).context["messages"]
        assert [message.level_tag for message in messages] == ["success"]
    drain_queues()
    assert [mail.to for mail in mailoutbox].count([alice.user.email]) == 2


def test_repeated_join_and_leave_api_requests_have_no_further_effect(
    shapes, alice, bob, mailoutbox
):
    alice.post_action("shapes", "invite-teammate", username="bob")
    joins = [bob.post("/challenges/shapes/join-team", team="alice") for _ in range(2)]
    leaves = [bob.post("/challenges/shapes/leave-team") for _ in range(2)]
    assert [response.status_code for response in joins + leaves] == [200, 200, 200, 422]
    assert sorted(Team.objects.values_list("name", flat=True)) == ["alice", "bob"]
    drain_queues()
    assert [mail.to for mail in mailoutbox].count([alice.user.email]) == 2


def test_stale_leave_form_returns_409(shapes, alice, bob):
    url = "/challenges/shapes/do/leave-team/"
    digest = bob.browser.get(url).context["subject"].digest
    alice.post_action("shapes", "invite-teammate", username="bob")
    bob.post_action("shapes", "join-team", team="alice")
    assert bob.browser.post(url, {"subject_digest": digest}).status_code == 409
    assert Team.objects.get(name="alice").memberships.count() == 2
