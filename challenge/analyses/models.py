import hashlib
import json

from django.db import models
from django.db.models import Count

from irmaboard.challenge.datasets.models import Truth
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.runs.models import Run, Score
from irmaboard.challenge.tasks.models import Challenge, Phase


class Report(models.Model):
    """The error analysis of `run`, or its comparison with `other`. It reveals test labels."""

    truth = models.ForeignKey(Truth, models.CASCADE)
    run = models.ForeignKey(Run, models.CASCADE)
    other = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT)
    result = models.JSONField(null=True)


class PaperPack(models.Model):
    """The latest zip of tables and plots for a challenge's overview paper. It has test labels."""

    challenge = models.OneToOneField(Challenge, models.CASCADE)
    job = models.OneToOneField(Job, models.PROTECT)
    #: The `name`, `size` and `sha256` of the zip in storage. Null until the job is done.
    file = models.JSONField(null=True)
    #: The result of `compute_input_fingerprint` before the job read its inputs.
    input_fingerprint = models.CharField(max_length=64, db_default="")

    @property
    def is_outdated(self) -> bool:
        """Whether `file` exists, and its inputs have changed since it was built."""
        return bool(self.file) and self.input_fingerprint != self.compute_input_fingerprint()

    def compute_input_fingerprint(self) -> str:
        return compute_input_fingerprint(self.challenge)


class RankingAnalysis(models.Model):
    """The latest analysis of a phase's decisive ranking. It depends on private labels."""

    phase = models.OneToOneField(Phase, models.CASCADE)
    job = models.OneToOneField(Job, models.PROTECT)
    #: A `RankingResult`. Null until the job is done, which also sets the fields below.
    result = models.JSONField(null=True)
    #: Data URIs, by plot name.
    plots = models.JSONField(default=dict)
    truth = models.ForeignKey(Truth, models.CASCADE, null=True)
    #: The names that `result` uses, by team id.
    team_names = models.JSONField(default=dict)
    input_fingerprint = models.CharField(max_length=64, blank=True)

    @property
    def is_invalid(self) -> bool:
        """Whether `result` has another truth version, or a team name that no longer exists."""
        if self.result is None:
            return False
        teams = self.phase.challenge.teams.values_list("pk", "name")
        names = {str(team_id): name for team_id, name in teams}
        return self.truth_id != self.phase.truth_id or not self.team_names.items() <= names.items()

    @property
    def is_outdated(self) -> bool:
        """Whether `result` exists, and its inputs have changed since it was computed."""
        return self.result is not None and self.input_fingerprint != compute_input_fingerprint(
            self.phase.challenge, self.phase_id
        )


def compute_input_fingerprint(challenge: Challenge, phase_id: int | None = None) -> str:
    """Return the SHA-256 of every mutable value that the results of `challenge` depend on.

    `phase_id` restricts it to one phase. The challenge's revision is unsuitable: it also changes
    with an announcement or a report.
    """
    teams = challenge.teams.annotate(member_count=Count("memberships"))
    phases = challenge.phases.exclude(truth=None)
    if phase_id is not None:
        phases = phases.filter(pk=phase_id)
    challenges = Challenge.objects.filter(pk=challenge.pk)
    scores = Score.objects.filter(run__phase__in=phases, truth__in=phases.values("truth"))
    querysets = (
        challenges.values_list("slug", "dataset", "time_zone"),
        phases.values_list(
            "slug", "schemes", "test_set", "truth", "split", "ladder", "revealed_at"
        ),
        teams.values_list("pk", "name", "is_approved", "member_count"),
        Run.objects.filter(phase__in=phases, is_late=False).values_list(
            "pk", "team", "exclusion", "is_final"
        ),
        scores.values_list("pk"),
    )
    rows: list[object] = [list(queryset.order_by("pk")) for queryset in querysets]
    if phase_id is None and challenge.questions:  # Only the paper pack has answers.
        rows.append([question["key"] for question in challenge.questions])
        rows.append(list(challenge.answers.order_by("pk").values_list("pk", "value")))
    return hashlib.sha256(json.dumps(rows, default=str).encode()).hexdigest()
