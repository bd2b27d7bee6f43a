"""`irmaboard publish`, as a subprocess."""

import shutil

PRINT_IS_PUBLISHED = """
from irmaboard.challenge.tasks.models import Challenge
print(Challenge.objects.get().is_published)
"""


def test_draft_stays_unpublished_and_warns_of_duplicate_images(
    deployment, shapes_directory, tmp_path
):
    directory = shutil.copytree(shapes_directory, tmp_path / "data")
    for suffix in ("csv", "zip"):
        shutil.copy(directory / f"training.{suffix}", directory / f"validation.{suffix}")
    deployment.add_user("organizer", "--organizer")
    options = ["--slug", "x", "--owner", "organizer", "--draft"]
    assert "in more than one set" in deployment.run_command("publish", directory, *options).stderr
    assert deployment.run_python(PRINT_IS_PUBLISHED).strip() == "False"
