"""Models for user accounts and API tokens."""

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """An account, with its site-wide permissions and its rate limit counters."""

    #: May create challenges.
    is_organizer = models.BooleanField(default=False)
    #: May see the site's status, and retry its jobs.
    is_operator = models.BooleanField(default=False)
    #: Created by the operator, so it joins challenges without approval.
    is_vouched_for = models.BooleanField(default=False)
    #: The Unix time, in minutes, of the latest upload, and the number of uploads in that minute.
    upload_minute = models.BigIntegerField(default=0)
    upload_count = models.IntegerField(default=0)
    #: The corresponding counters for checks of a run.
    check_minute = models.BigIntegerField(default=0)
    check_count = models.IntegerField(default=0)

    @property
    def roles(self) -> list[str]:
        """The labels that `irmaboard user list` prints for this account."""
        flags = {
            "organizer": self.is_organizer,
            "operator": self.is_operator,
            "disabled": not self.is_active,
        }
        return [label for label, is_set in flags.items() if is_set]


class Token(models.Model):
    """An API token. Only its SHA-256 is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    #: The last characters of the token, which identify it in the user's token list.
    ending = models.CharField(max_length=4)
    created_at = models.DateTimeField(auto_now_add=True)
