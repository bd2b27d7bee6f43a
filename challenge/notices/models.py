"""The model for announcements."""

from django.db import models

from irmaboard.challenge.tasks.models import Challenge


class Announcement(models.Model):
    """A message from the organizers on the challenge's overview page. `text` is Markdown."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="announcements")
    title = models.CharField(max_length=200)
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)
