import smtplib

from django.core.mail import EmailMessage

from irmaboard.challenge.jobs.models import Job
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues


def test_title_with_a_line_break_is_rejected(shapes, organizer_client):
    response = organizer_client.post_action_expecting_error(
        "shapes", "announce", title="Hi\nBcc: x@example.org", text="x"
    )
    assert_error_response(response, 422, "invalid_value")


def test_each_participant_gets_a_separate_email_after_an_outage(
    shapes, organizer_client, mailoutbox, monkeypatch
):
    def raise_disconnection(*_):
        raise smtplib.SMTPServerDisconnected

    organizer_client.post_action("shapes", "announce", title="News", text="Text")
    with monkeypatch.context() as patch:
        patch.setattr(EmailMessage, "send", raise_disconnection)
        drain_queues()
    assert mailoutbox == []
    Job.objects.filter(state="queued").update(due_at="2020-01-01T00:00Z")
    drain_queues()
    recipients = sorted(message.recipients() for message in mailoutbox)
    assert recipients == [["alice@example.org"], ["bob@example.org"]]


def test_text_is_rendered_as_markdown_without_html_or_script_links(shapes, organizer_client, alice):
    text = "<script>x</script> [a](javascript:x) **b**"
    organizer_client.post_action("shapes", "announce", title="News", text=text)
    page = alice.browser.get("/challenges/shapes/").text
    assert "&lt;script&gt;x&lt;/script&gt; [a](javascript:x) <strong>b</strong>" in page
