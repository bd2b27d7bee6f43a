"""Messages that participants see on the challenge's pages, whether or not they have an address."""

from collections.abc import Iterable

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Notice


def send_notice(
    challenge: Challenge, users: Iterable[User], subject: str, text: str, path: str = ""
) -> None:
    """Email `text` to `users` with a link to `path`, and show it on the site until dismissed."""
    recipients = list(users)
    Notice.objects.bulk_create(
        Notice(challenge=challenge, user=user, subject=subject, text=text) for user in recipients
    )
    enqueue_email(challenge, recipients, subject, text, path)


def delete_notice(challenge: Challenge, user: User, notice_id: int) -> None:
    """Delete a notice of `user`. Raise NotFoundError if they have none with `notice_id`."""
    if not challenge.notices.filter(user=user, pk=notice_id).delete()[0]:
        raise NotFoundError.from_message(
            f"There is no notice {notice_id}. It may have been dismissed.", code="notice_not_found"
        )
