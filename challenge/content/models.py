"""Extra files among the downloads, and images for Markdown texts."""

from django.db import models

from irmaboard.challenge.tasks.models import Challenge, Phase


class ExtraFile(models.Model):
    """A file that is served unchanged beside the generated downloads."""

    class Audience(models.TextChoices):
        EVERYONE = "everyone"
        PARTICIPANTS = "participants"
        #: Those who may download the test images of `phase`.
        PHASE = "phase"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="extra_files")
    #: Unique in the challenge regardless of case. The services check that under its lock.
    name = models.CharField(max_length=100)
    description = models.CharField(max_length=200, blank=True)
    audience = models.CharField(max_length=20, choices=Audience, default=Audience.PARTICIPANTS)
    #: Null unless `audience` is PHASE.
    phase = models.ForeignKey(Phase, models.CASCADE, null=True, related_name="extra_files")
    #: The `name`, `size` and `sha256` of the file in storage.
    file = models.JSONField()
    #: Unless it is empty, only organizers get the file. It says what the file may disclose.
    withheld_reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("challenge", "name", name="unique_extra_file_name")]


class PageImage(models.Model):
    """A re-encoded image that the challenge's Markdown texts reference by `name`."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="page_images")
    #: Unique in the challenge regardless of case. Its extension determines the format.
    name = models.CharField(max_length=100)
    #: The `name`, `size` and `sha256` of the file in storage.
    file = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint("challenge", "name", name="unique_page_image_name")]
