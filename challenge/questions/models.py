"""The table of answers. The questions are in `Challenge.questions`, so reading them is free."""

from django.db import models

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge


class Answer(models.Model):
    """A non-empty answer to the question `key`, about `run` or, if that is null, about `user`."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="answers")
    #: The author of `value`. Deleting the account deletes the answer.
    user = models.ForeignKey(User, models.CASCADE)
    run = models.ForeignKey(Run, models.CASCADE, null=True, db_index=False)
    key = models.CharField(max_length=40)
    #: For a yes/no question, "yes" or "no".
    value = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint("run", "key", name="one_answer_a_run"),
            models.UniqueConstraint(
                "challenge", "user", "key", condition=models.Q(run=None), name="one_answer_a_user"
            ),
        ]
