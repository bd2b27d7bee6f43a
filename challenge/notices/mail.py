"""The email queue.

Each message is a job, so it is sent only if its transaction commits, and it survives a mail server
outage. A message never contains a score or a rank: it links to a page, which applies `policy`.
A job row never contains a secret link: the link is generated when the message is sent.
"""

import logging
import smtplib
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.urls import reverse
from django.utils import timezone

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.secret_links import SecretLink, build_secret_url
from irmaboard.challenge.core.transient_errors import describe_error, is_transient_error
from irmaboard.challenge.jobs.leases import Lease
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.jobs.services import enqueue_background_jobs
from irmaboard.challenge.tasks.models import Challenge

_DELIVERY_TIMEOUT = timedelta(days=2)
#: How long a failed job, which contains an address, is retained for the operator to retry.
_FAILED_JOB_RETENTION = timedelta(days=7)
logger = logging.getLogger(__name__)


def enqueue_email(
    challenge: Challenge, recipients: Iterable[User | str], subject: str, text: str, path: str = ""
) -> None:
    """Enqueue a separate message for each of `recipients`, which are users or email addresses.

    The body is `text` followed by the URL of `path`, by default the challenge's overview. Users
    without an address are skipped.
    """
    path = path or reverse("overview", args=[challenge.slug])
    message = {
        "subject": f"[{challenge.title}] {subject}",
        "body": f"{text}\n\n{settings.SITE_URL}{path}\n",
    }
    addresses = dict.fromkeys(
        recipient if isinstance(recipient, str) else recipient.email for recipient in recipients
    )
    enqueue_background_jobs(
        Job.Kind.MAIL, [message | {"to": address} for address in addresses if address]
    )


def enqueue_account_email(
    address: str, subject: str, body: str, link: SecretLink | None = None
) -> None:
    """Enqueue a message to `address`. The URL of `link` is appended to `body` when it is sent."""
    message = {"to": address, "subject": subject, "body": body, "link": link}
    enqueue_background_jobs(Job.Kind.MAIL, [message])


def send_email(lease: Lease) -> None:
    """Send the message of `lease.job` and delete the job, or record the delivery error."""
    message = lease.job.arguments
    if (body := _build_body(message)) is not None:
        try:
            send_mail(message["subject"], body, None, [message["to"]])
        except (OSError, ValueError) as error:
            _record_delivery_error(lease, error)
            return
    with lease.complete_job():
        Job.objects.filter(pk=lease.job.pk).delete()  # The row contains an email address.


def delete_expired_mail_jobs() -> None:
    """Delete the mail jobs that failed more than _FAILED_JOB_RETENTION ago."""
    cutoff = timezone.now() - _FAILED_JOB_RETENTION
    Job.objects.filter(kind=Job.Kind.MAIL, state=Job.State.FAILED, ended_at__lt=cutoff).delete()


def _build_body(message: dict[str, Any]) -> str | None:
    """Return None if the recipient is no longer entitled to the secret link of `message`."""
    if not message.get("link"):
        return str(message["body"])
    url = build_secret_url(message["link"], message["to"])
    return url and f"{message['body']}\n\n{url}\n"


def _record_delivery_error(lease: Lease, error: Exception) -> None:
    """Fail the job if its message is rejected or has timed out, and otherwise postpone it.

    A wrong password or certificate postpones it too: the operator's fix then releases all mail.
    """
    cause = describe_error(error)
    logger.warning("Mail job %d could not be sent: %s", lease.job.pk, cause)
    is_message_error = isinstance(
        error, smtplib.SMTPRecipientsRefused | smtplib.SMTPDataError
    ) or not isinstance(error, OSError)
    if is_message_error and not is_transient_error(error):
        lease.fail_job(f"The recipient or the message was rejected ({cause}).")
    elif timezone.now() - lease.job.created_at >= _DELIVERY_TIMEOUT:
        lease.fail_job(
            f"The message could not be sent for {_DELIVERY_TIMEOUT.days} days ({cause})."
        )
    else:
        lease.postpone_job(error)
