"""The audit log's table."""

from django.db import models

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.tasks.models import Challenge


class Entry(models.Model):
    """One audited action on a challenge."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="audit_entries")
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    #: The username at the time, `operator` for a server command, or `the site` for a worker.
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=50)
    summary = models.TextField()
    #: The submitted form fields.
    details = models.JSONField(default=dict)
    at = models.DateTimeField(auto_now_add=True)
