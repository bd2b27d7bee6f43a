"""Operations that create and delete announcements."""

from irmaboard.challenge.accounts.selectors import list_participants
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.notices.models import Announcement
from irmaboard.challenge.tasks.models import Challenge


def create_announcement(challenge: Challenge, *, title: str, text: str, should_email: bool) -> None:
    """Post an announcement, and email it to all participants if `should_email`."""
    challenge.announcements.create(title=title, text=text)
    if should_email:
        enqueue_email(challenge, list_participants(challenge), title, text)


def delete_announcement(challenge: Challenge, announcement_id: int) -> Announcement:
    """Delete and return an announcement. Raise NotFoundError if `challenge` does not have it."""
    announcement = challenge.announcements.filter(pk=announcement_id).first()
    if announcement is None:
        raise NotFoundError.from_message(
            f"There is no announcement {announcement_id}.", code="announcement_not_found"
        )
    announcement.delete()
    return announcement
