"""The table of static archives that were built on the site."""

from django.db import models

from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.tasks.models import Challenge


class StaticArchive(models.Model):
    """The latest zip of a challenge's public pages."""

    challenge = models.OneToOneField(Challenge, models.CASCADE)
    job = models.OneToOneField(Job, models.PROTECT)
    #: The zip's `name`, `size` and `sha256`. Null until the job is done.
    file = models.JSONField(null=True)
