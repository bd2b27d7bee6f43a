"""Challenges, their phases and their custom pages."""

import uuid
from datetime import datetime, time, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from django.db import models

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.datasets.models import Dataset, ImageSet, Split, Truth
from irmaboard.challenge.jobs.models import Job


class Challenge(models.Model):
    """A challenge. `ChallengeSettings` documents the fields that organizers edit."""

    class Registration(models.TextChoices):
        OPEN = "open"
        APPROVAL = "approval"
        INVITATION = "invitation"

    class BoardVisibility(models.TextChoices):
        PUBLIC = "public"
        PARTICIPANTS = "participants"
        PSEUDONYMOUS = "pseudonymous"

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    description = models.TextField()
    terms = models.TextField()
    #: Incremented when the terms change. Participants must then accept them again.
    terms_version = models.PositiveIntegerField(default=1)
    images_url = models.URLField(blank=True)
    synthetic = models.BooleanField()
    benchmark = models.BooleanField(default=False)
    registration = models.CharField(max_length=20, choices=Registration)
    team_size = models.PositiveIntegerField()
    time_zone = models.CharField(max_length=64)
    baseline_allowance = models.PositiveIntegerField()
    open_annotate = models.BooleanField(default=False)
    board_visibility = models.CharField(
        max_length=20, choices=BoardVisibility, default="public", db_default="public"
    )
    #: The secret key from which `policy.get_pseudonym` derives the pseudonyms of the teams.
    pseudonym_key = models.UUIDField(default=uuid.uuid4)
    #: The `ScoringConfig` that each newly imported truth gets.
    scoring = models.JSONField(default=dict)
    #: The fields of each `core.questions.Question`, in the order in which they are asked.
    questions = models.JSONField(default=list, db_default=[])
    #: False for a draft, which only its organizers can see.
    is_published = models.BooleanField(default=False)
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True)
    organizers = models.ManyToManyField(User, related_name="organized")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def get_day_bounds(self, timestamp: datetime) -> tuple[datetime, datetime]:
        """Return the start and the exclusive end of the day of `timestamp`, in `self.zone`."""
        start = datetime.combine(timestamp.astimezone(self.zone).date(), time.min, self.zone)
        return start, start + timedelta(days=1)


class Revision(models.Model):
    """The row that `lock_challenge` locks, with a token that changes on every lock.

    It is separate from `Challenge` because services save all fields of that row.
    """

    slug = models.SlugField(primary_key=True)
    token = models.CharField(max_length=32)


class Page(models.Model):
    """A custom Markdown page, shown as a tab of its challenge."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="pages")
    slug = models.SlugField(allow_unicode=True)
    title = models.CharField(max_length=100)
    text = models.TextField()
    participants_only = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("challenge", "slug", name="one_page_a_slug")]


class Phase(models.Model):
    """A test set with its schedule, quotas and leaderboards.

    `PhaseSettings` documents the fields that organizers edit. A null time or quota means no limit.
    """

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="phases")
    slug = models.SlugField()
    #: The names of the schemes that the organizers selected. Empty means all.
    chosen_schemes = models.JSONField(default=list)
    #: The names of the schemes that are scored. Empty until a test set is imported.
    schemes = models.JSONField(default=list)
    #: `test_set`, `truth` and `split` are null until a test set is imported. `truth` is the version
    #: that the leaderboards show.
    test_set = models.ForeignKey(ImageSet, models.PROTECT, null=True)
    truth = models.ForeignKey(Truth, models.PROTECT, null=True)
    split = models.ForeignKey(Split, models.PROTECT, null=True)
    public_share = models.FloatField()
    ladder = models.BooleanField()
    daily_quota = models.PositiveIntegerField(null=True)
    total_quota = models.PositiveIntegerField(null=True)
    final_runs = models.PositiveIntegerField()
    data_at = models.DateTimeField(null=True)
    opens_at = models.DateTimeField(null=True)
    #: Exclusive submission deadline.
    closes_at = models.DateTimeField(null=True)
    #: Whether a team was ever granted an extension. If not, `extended_deadlines` needs no query.
    has_extensions = models.BooleanField(default=False, db_default=False)
    late_runs = models.BooleanField(default=False, db_default=False)
    list_late_runs = models.BooleanField(default=False, db_default=False)
    reveal_at = models.DateTimeField(null=True)
    reveal_job = models.OneToOneField(Job, models.PROTECT, null=True)
    revealed_at = models.DateTimeField(null=True)
    labels_released_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("challenge", "slug", name="one_phase_a_slug")]

    @property
    def is_blind(self) -> bool:
        return not self.challenge.benchmark

    @property
    def is_finalized(self) -> bool:
        """Whether its final scores are revealed or its labels released, which fixes its rules."""
        return bool(self.revealed_at or self.labels_released_at)

    def has_opened(self, now: datetime) -> bool:
        """Return whether the phase has a test set and opened by `now`. It may have closed since."""
        return self.test_set_id is not None and (self.opens_at is None or self.opens_at <= now)

    @cached_property
    def extended_deadlines(self) -> dict[int, datetime]:
        """The end of each extension past `closes_at`, by the id of a team that has members."""
        if not (self.has_extensions and self.closes_at):
            return {}
        extensions = self.extensions.filter(closes_at__gt=self.closes_at).exclude(
            team__memberships=None
        )
        return dict(extensions.values_list("team", "closes_at"))

    @property
    def last_deadline(self) -> datetime | None:
        """The latest deadline of any team."""
        return max(self.extended_deadlines.values(), default=self.closes_at)

    def get_deadline(self, team_id: int | None) -> datetime | None:
        """Return the end of the extension of `team_id`, or else `closes_at`."""
        return self.extended_deadlines.get(team_id, self.closes_at) if team_id else self.closes_at

    def has_closed(self, now: datetime, team_id: int | None = None) -> bool:
        """Return whether the deadline of `team_id`, by default `closes_at`, has passed at `now`."""
        if self.closes_at is None or now < self.closes_at:
            return False
        return (self.get_deadline(team_id) or self.closes_at) <= now

    def accepts_late_run(self, now: datetime, team_id: int | None) -> bool:
        """Return whether a run that `team_id` sends at `now` would be accepted as a late run."""
        return self.late_runs and self.has_opened(now) and self.has_closed(now, team_id)

    def has_closed_for_all(self, now: datetime) -> bool:
        """Return whether `closes_at` and every extension have passed at `now`."""
        return self.last_deadline is not None and self.last_deadline <= now

    def has_released_data(self, now: datetime) -> bool:
        """Return whether the phase has opened, or its data release time has passed, at `now`."""
        return self.has_opened(now) or (self.data_at is not None and self.data_at <= now)

    def get_state(self, now: datetime, team_id: int | None = None) -> str:
        """Return the state for `team_id` at `now`: "upcoming", "open", "closed" or "revealed"."""
        if self.has_closed(now, team_id):
            return "revealed" if self.revealed_at else "closed"
        return "open" if self.has_opened(now) else "upcoming"
