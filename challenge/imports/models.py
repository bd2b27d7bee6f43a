"""Uploaded dataset files, and the request to import them."""

from django.db import models

from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.tasks.models import Challenge, Phase

#: The name of the training set, wherever a phase's slug names a test set.
TRAINING = "training"


class Upload(models.Model):
    """A file that an organizer uploaded for the training set or for a phase's test set."""

    class Kind(models.TextChoices):
        LABELS = "labels"
        IMAGES = "images"
        FEATURES = "features"
        HIERARCHY = "hierarchy"
        COSTS = "costs"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="uploads")
    #: Null for the training set.
    phase = models.ForeignKey(Phase, models.CASCADE, null=True, related_name="uploads")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=200)
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    #: The file's name in storage.
    stored = models.CharField(max_length=100)


#: The kinds of file that define a scheme. They belong to the training set, one per scheme.
SCHEME_KINDS = (Upload.Kind.HIERARCHY, Upload.Kind.COSTS)


class Import(models.Model):
    """The options and the job of a challenge's latest import."""

    challenge = models.OneToOneField(Challenge, models.CASCADE)
    #: The fields of `ImportOptions`.
    options = models.JSONField()
    job = models.OneToOneField(Job, models.PROTECT)
