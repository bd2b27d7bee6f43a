"""Email delivery through an SMTP server on loopback."""

from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from allauth.account.models import EmailAddress
from django.utils import timezone

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.selectors import list_failed_jobs
from irmaboard.challenge.jobs.services import retry_jobs
from irmaboard.challenge.jobs.status import get_site_status
from irmaboard.challenge.notices.mail import delete_expired_mail_jobs
from irmaboard.config.service_urls import parse_email_url
from tests.challenge.accounts.account_helpers import (
    ADDRESS,
    NEW_PASSWORD,
    PASSWORD,
    extract_url,
    request_reset,
    sign_up,
    submit_new_password,
)
from tests.harness.servers import find_free_ports
from tests.helpers.site import drain_queues


class SmtpServer:
    def __init__(self):
        (self.port,) = find_free_ports(1)
        self.messages, self.controller = [], None
        #: Error replies by SMTP command.
        self.errors = {}

    def start_listening(self):
        self.controller = Controller(self, "127.0.0.1", self.port, server_hostname="localhost")
        self.controller.start()

    def stop_listening(self):
        if self.controller:
            self.controller.stop()
        self.controller = None

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = None if "MAIL" in self.errors else address
        return self.errors.get("MAIL", "250 OK")

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.errors.get("RCPT", "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def smtp_server(site, monkeypatch):
    server = SmtpServer()
    monkeypatch.setenv("EMAIL_URL", f"smtp://127.0.0.1:{server.port}")
    site.MAILERS, site.IS_MAIL_CONFIGURED = {"default": parse_email_url()}, True
    add_user("carol", email=ADDRESS, password=PASSWORD)
    server.start_listening()
    yield server
    server.stop_listening()


def retry_postponed_jobs():
    Job.objects.filter(state=Job.State.QUEUED).update(due_at="2020-01-01T00:00Z")
    drain_queues()


def list_mail_problems():
    return [problem for problem in get_site_status().problems if problem.startswith("Mail")]


def test_account_mail_survives_an_outage(smtp_server, caplog):
    smtp_server.stop_listening()
    assert request_reset().status_code == 302
    assert sign_up("dave", "dave@example.org")[1]
    drain_queues()
    assert "Connection refused" in str(list_mail_problems())
    stored_text = str(list(Job.objects.values())) + caplog.text
    smtp_server.start_listening()
    retry_postponed_jobs()
    urls = {message["To"]: extract_url(message.get_content()) for message in smtp_server.messages}
    assert (len(smtp_server.messages), set(urls)) == (2, {ADDRESS, "dave@example.org"})
    assert "/accounts/" not in stored_text
    assert (Job.objects.count(), list_mail_problems()) == (0, [])
    submit_new_password(urls[ADDRESS])
    assert User.objects.get(username="carol").check_password(NEW_PASSWORD)


@pytest.mark.parametrize(
    "errors", [{"RCPT": "450 Greylisted"}, {"MAIL": "530 Authentication required"}]
)
def test_temporary_or_configuration_error_postpones_the_message(smtp_server, errors):
    smtp_server.errors = errors
    request_reset()
    drain_queues()
    assert "SMTP reply" in str(list_mail_problems())
    smtp_server.errors = {}
    retry_postponed_jobs()
    assert len(smtp_server.messages) == 1


def test_rejected_message_fails_without_its_address_and_can_be_retried(smtp_server, caplog):
    smtp_server.errors = {"RCPT": f"550 No mailbox {ADDRESS}"}
    request_reset()
    drain_queues()
    (failure,) = list_failed_jobs()
    assert (failure.kind, failure.can_retry) == ("mail", True)
    assert "550" in failure.reason
    assert ADDRESS not in failure.reason + caplog.text
    smtp_server.errors = {}
    retry_jobs(add_user("admin", operator=True), failure.id, include_earlier=False)
    drain_queues()
    assert len(smtp_server.messages) == 1


def test_message_fails_after_two_days_and_is_deleted_after_seven_more(smtp_server):
    smtp_server.stop_listening()
    request_reset()
    Job.objects.update(created_at=timezone.now() - timedelta(days=2))
    drain_queues()
    delete_expired_mail_jobs()
    assert Job.objects.get().state == Job.State.FAILED
    Job.objects.update(ended_at=timezone.now() - timedelta(days=7))
    delete_expired_mail_jobs()
    assert not Job.objects.exists()


def test_queued_link_is_not_sent_to_an_address_that_was_removed(smtp_server):
    request_reset()
    EmailAddress.objects.get().remove()
    drain_queues()
    assert (smtp_server.messages, Job.objects.count()) == ([], 0)
