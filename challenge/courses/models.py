"""The settings of a class list and of a grade sheet. The list's rows are `teams.Enrollment`."""

from django.db import models

from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.teams.models import Team


class ClassList(models.Model):
    """The header of the latest class list of a challenge."""

    challenge = models.OneToOneField(Challenge, models.CASCADE)
    #: The column names, in file order. They are the keys of `Enrollment.cells`.
    columns = models.JSONField()
    identifier_column = models.TextField()


class GradeReference(models.Model):
    """The baseline or reference run with which the grade sheet of a phase compares scores."""

    phase = models.OneToOneField(Phase, models.CASCADE)
    team = models.ForeignKey(Team, models.CASCADE)
