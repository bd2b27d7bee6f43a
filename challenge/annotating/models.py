from django.db import models

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.core.storage.paths import SCRATCH_DIRECTORY
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.tasks.models import Challenge


class KeptModel(models.Model):
    """The trained model of a reference baseline."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="kept_models")
    preset = models.CharField(max_length=50)
    baseline = models.ForeignKey(Baseline, models.CASCADE)
    #: The `name`, `size` and `sha256` of the model file in storage.
    file = models.JSONField()


class Annotation(models.Model):
    """A request to label uploaded images with a model. Only `user` can see it."""

    model = models.ForeignKey(KeptModel, models.CASCADE)
    user = models.ForeignKey(User, models.CASCADE)
    job = models.OneToOneField(Job, models.PROTECT)
    #: The file names that the client sent.
    files = models.JSONField()
    #: `images` in the format of `irmaboard annotate --json`, and `problems` for unreadable files.
    result = models.JSONField(null=True)

    def list_upload_names(self) -> list[str]:
        """Return the storage names of the uploaded files.

        The files are deleted when the job ends, and backups exclude them.
        """
        return [f"{SCRATCH_DIRECTORY}/{self.job_id}/{index}" for index in range(len(self.files))]
