"""Models for submitted runs, their scores, and extensions of the deadline for them."""

from django.db import models

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.datasets.models import Truth
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.teams.models import Team

NAME_LENGTH = 100


class Run(models.Model):
    """One submission: a team's predictions for the test images of a phase."""

    class Exclusion(models.TextChoices):
        """Why a run is not on the boards. Only a disqualification is public."""

        WITHDRAWN = "withdrawn"
        HIDDEN = "hidden"
        DISQUALIFIED = "disqualified"

    phase = models.ForeignKey(Phase, models.PROTECT, related_name="runs")
    team = models.ForeignKey(Team, models.PROTECT, related_name="runs", db_index=False)
    submitted_by = models.ForeignKey(User, models.SET_NULL, null=True)
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    method = models.TextField(blank=True)
    link = models.URLField(blank=True)
    received_at = models.DateTimeField()
    #: The team's members at submission. The run counts against the quota of any team they join.
    charged_to = models.ManyToManyField(User, related_name="charged_runs")
    #: Whether the team chose it as a final run. It has no effect while the run is excluded.
    is_final = models.BooleanField(default=False)
    #: Whether it was received after its team's deadline. Such a run is scored, but never ranked.
    is_late = models.BooleanField(default=False, db_default=False)
    exclusion = models.CharField(max_length=20, choices=Exclusion, blank=True)
    exclusion_reason = models.TextField(blank=True)
    #: The uploaded files, each with `name`, `size` and `sha256`.
    files = models.JSONField()
    #: How each uploaded table was parsed: `file`, `schemes`, `ignored_columns` and `notes`.
    readings = models.JSONField()
    #: The output of `pack_predictions`, in the order of the test set.
    predictions = models.BinaryField()
    #: The SHA-256 of `predictions`, by which a duplicate run is found.
    digest = models.CharField(max_length=64)
    job = models.OneToOneField(Job, models.PROTECT)

    class Meta:
        indexes = [
            models.Index(fields=["team", "phase", "received_at"]),
            models.Index(fields=["team", "phase", "digest"]),
            models.Index(fields=["phase", "exclusion"]),
        ]

    @property
    def status(self) -> str:
        """One of "queued", "running", "scored" and "failed"."""
        return "scored" if self.job.state == Job.State.DONE else self.job.state

    @property
    def is_chosen(self) -> bool:
        """Whether its team chose it as a final run and has not withdrawn it."""
        return self.is_final and self.exclusion != self.Exclusion.WITHDRAWN


class Score(models.Model):
    """A run's result against one truth version. It is secret: read it through `policy`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="results", db_index=False)
    truth = models.ForeignKey(Truth, models.PROTECT)
    #: `scores`, `metrics`, `intervals`, `error_rates` and `axes` on the public and on the private
    #: images, or null if there are no such images. An undefined value is null. A missing
    #: `resampling_unit` means "image", and missing `metrics` are the `scores`.
    public = models.JSONField(null=True)
    private = models.JSONField(null=True)
    #: Under the Ladder, the team's released score after this run, by board.
    ladder = models.JSONField(default=dict)
    #: Whether its Ladder step tests single images, as release 0.1 did. Its team has seen the
    #: resulting value, and a second value for the same run would disclose more about the labels.
    ladder_ignores_groups = models.BooleanField(default=False)
    #: The output of `pack_errors` if the scores are sums of unweighted errors, and otherwise empty.
    errors = models.BinaryField()
    #: The output of `pack_resamples` if `errors` is empty.
    resamples = models.BinaryField(default=b"", db_default=b"")

    class Meta:
        constraints = [models.UniqueConstraint("run", "truth", name="one_score_a_truth")]


class Extension(models.Model):
    """One team's own deadline in a phase. Read it through `Phase.get_deadline`."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="extensions", db_index=False)
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="extensions")
    #: Exclusive. It has no effect unless it is later than `Phase.closes_at`.
    closes_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint("team", "phase", name="one_extension_a_phase")]
