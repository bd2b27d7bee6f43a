"""Models for teams, memberships, invitations, notices and extra quota."""

from django.db import models

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.tasks.models import Challenge, Phase


class Team(models.Model):
    """The owner of runs in one challenge. Every participant is in exactly one."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=200)
    #: Whether it is the organizers' team without members: a baseline, or a reference run. Such a
    #: team has no quota, needs no open phase, and is not counted among the participants.
    is_baseline = models.BooleanField(default=False)
    #: Whether its runs are reference runs, which the organizers upload. They have no rank, and
    #: their files are as secret as the test labels. It implies `is_baseline`.
    is_reference = models.BooleanField(default=False, db_default=False)
    is_approved = models.BooleanField(default=False)
    #: The user after whom the team was first named.
    founder = models.ForeignKey(User, models.SET_NULL, null=True, related_name="founded_teams")
    #: The team that its last member joined. Its runs move there if their phase reopens.
    successor = models.ForeignKey("self", models.SET_NULL, null=True)
    #: The participants with a pending invitation to this team.
    invited = models.ManyToManyField(User, related_name="inviting_teams")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "challenge", "is_baseline", "is_reference", "name", name="one_team_a_name"
            )
        ]


class Membership(models.Model):
    """A user's current team in a challenge."""

    challenge = models.ForeignKey(Challenge, models.CASCADE)
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE)
    #: The version of the terms that the user last accepted.
    terms_version = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("challenge", "user", name="one_team_a_user")]


class Acceptance(models.Model):
    """The record that a user accepted the terms. It remains after their membership ends."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="acceptances")
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    version = models.PositiveIntegerField()
    terms = models.TextField()
    at = models.DateTimeField(auto_now_add=True)


class TeamChange(models.Model):
    """The record that a user left the team `source` for another one."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="team_changes")
    user = models.ForeignKey(User, models.CASCADE)
    source = models.ForeignKey(Team, models.SET_NULL, null=True)
    at = models.DateTimeField(auto_now_add=True)


class Enrollment(models.Model):
    """A person on the class list. Only organizers may read it."""

    class Evidence(models.TextChoices):
        """Why `user` is taken to be this person."""

        ADDRESS = "verified_address", "verified address"
        OPERATOR = "operator_account", "created by the operator"
        ORGANIZER = "organizer", "linked by an organizer"
        LINK = "personal_link", "personal link"
        MATCH = "unverified_match", "unverified match"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="enrollments")
    #: An email address or a username, in lower case.
    identifier = models.CharField(max_length=254)
    name = models.TextField(blank=True)
    #: The person's row of the list, by column name.
    cells = models.JSONField()
    row_index = models.PositiveIntegerField()
    #: Whether the latest list has this person.
    is_listed = models.BooleanField(default=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    evidence = models.CharField(max_length=20, choices=Evidence, blank=True)
    linked_at = models.DateTimeField(null=True)
    #: The accounts that an organizer unlinked. Only an organizer can link them again.
    unlinked_users = models.ManyToManyField(User, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint("challenge", "identifier", name="one_enrollment_an_identifier"),
            models.UniqueConstraint("challenge", "user", name="one_enrollment_a_user"),
        ]

    @property
    def label(self) -> str:
        """Such as "NAME (ADDRESS)", or the identifier alone if the list has no names."""
        return f"{self.name} ({self.identifier})" if self.name else self.identifier


class Invitation(models.Model):
    """Admits one person to a challenge. `list_user_invitations` defines which account that is."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="invitations")
    user = models.ForeignKey(User, models.CASCADE, null=True)
    email = models.EmailField(blank=True)
    code = models.CharField(max_length=32, unique=True)
    #: False for an invitation of release 0.1, whose `code` admits any account.
    is_personal = models.BooleanField(default=False, db_default=False)
    enrollment = models.OneToOneField(Enrollment, models.CASCADE, null=True)
    #: The accounts that presented `code` without having the invitee's address or username.
    claimants = models.ManyToManyField(User, related_name="+")

    @property
    def recipient(self) -> str:
        """The username or the email address to which it is addressed."""
        if self.user:
            return self.user.username
        return self.enrollment.identifier if self.enrollment else self.email


class Rejection(models.Model):
    """A declined request. The user's next one needs approval, whatever the registration mode."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="rejections")
    user = models.ForeignKey(User, models.CASCADE)


class Notice(models.Model):
    """A message that a user sees on the challenge's pages until it is dismissed or outdated."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="notices")
    user = models.ForeignKey(User, models.CASCADE)
    subject = models.CharField(max_length=100)
    text = models.TextField()


class ExtraQuota(models.Model):
    """Runs that one team may submit in a phase in addition to the phase's quota."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="extra_quotas")
    phase = models.ForeignKey(Phase, models.CASCADE)
    daily = models.PositiveIntegerField()
    total = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("team", "phase", name="one_extra_quota_a_phase")]

    @property
    def effective_daily(self) -> int:
        """`daily`, or 0 if the phase has no daily quota to add it to."""
        return 0 if self.phase.daily_quota is None else self.daily

    @property
    def effective_total(self) -> int:
        """`total`, or 0 if the phase has no total quota to add it to."""
        return 0 if self.phase.total_quota is None else self.total

    @property
    def description(self) -> str:
        """Such as "2 a day and 5 in all", or "" if it has no effect."""
        counts = {"a day": self.effective_daily, "in all": self.effective_total}
        return " and ".join(f"{count} {label}" for label, count in counts.items() if count)
