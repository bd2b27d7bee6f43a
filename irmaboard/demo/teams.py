"""Creates the demo's teams, and submits their runs as a participant would."""

from datetime import datetime
from itertools import product
from pathlib import Path

from django.utils.text import slugify

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.datasets.ground_truth import load_origins
from irmaboard.challenge.datasets.selectors import load_images
from irmaboard.challenge.runs.forms import RunDescriptionForm
from irmaboard.challenge.runs.services import submit_run
from irmaboard.challenge.runs.uploads import RunUpload
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.teams.services.membership import rename_team
from irmaboard.challenge.teams.services.registration import join_challenge
from irmaboard.demo.classifiers import CLASSIFIERS, THUMBNAIL_SIZES, TrainingData, load_thumbnails
from irmaboard.evaluation.readers.files.input_file import InputFile

#: The method of the runs that the login `participant` finds in the finished phase.
PARTICIPANT_METHOD = "small forest"


def create_synthetic_teams(challenge: Challenge) -> dict[str, User]:
    """Create a team for each classifier but the participant's. Return its member by method."""
    users = {}
    for method in CLASSIFIERS:
        if method == PARTICIPANT_METHOD:
            continue
        username = f"synthetic-{slugify(method)}"
        # Without a password, nobody can sign in to the account.
        users[method] = User.objects.filter(username=username).first() or add_user(username)
        team = join_challenge(challenge, users[method], accept_terms=True)
        with lock_challenge(challenge):
            rename_team(team, f"Synthetic: {method}")
    return users


def submit_team_runs(
    phase: Phase,
    users: dict[str, User],
    training: TrainingData,
    image_directory: Path,
    now: datetime,
) -> None:
    """Submit a run for each thumbnail size and each of `users`, which is keyed by method.

    The runs are spread over the time for which `phase` was open before `now`.
    """
    test_ids = load_images(phase.test_set_id).names
    thumbnails = load_thumbnails(image_directory, load_origins(phase.test_set_id).source_names)
    submissions = list(product(THUMBNAIL_SIZES, users))
    start = phase.opens_at or now
    interval = (min(phase.closes_at or now, now) - start) / (len(submissions) + 1)
    for number, (size, method) in enumerate(submissions, 1):
        description = RunDescriptionForm(
            name=f"{size}-pixel input",
            method=f"A synthetic run of the demo: {CLASSIFIERS[method]!r} from scikit-learn, "
            f"trained on thumbnails with a side of {size} pixels.",
        )
        run_file = InputFile("run.csv", training.compute_run(method, size, test_ids, thumbnails))
        submit_run(
            user=users[method],
            context=resolve_context(users[method], phase.challenge.slug, phase.slug),
            upload=RunUpload([run_file], description),
            received_at=start + number * interval,
        )
