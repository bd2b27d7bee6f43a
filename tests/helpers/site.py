"""Clients and run files for tests that run the site in the test process."""

import csv

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from irmaboard.challenge.accounts.tokens import create_token
from irmaboard.challenge.jobs.models import Job, Queue
from irmaboard.challenge.workflows.dataset_publication import publish_dataset
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from irmaboard.workers.handlers import drain_queue

SCHEMES = ("2005", "2006", "2007", "2008")


def read_label_table(path):
    """Return the IRMA label table at `path` as {image_id: {scheme: label}}."""
    rows = list(csv.reader(path.read_text().splitlines(), delimiter=";"))[1:]
    return {row[0]: dict(zip(SCHEMES, row[1:], strict=True)) for row in rows}


def publish_directory(directory, slug, features=None, **options):
    """Publish the dataset in `directory` as `slug`, and return its first phase."""
    with open_dataset(directory, settings.LIMITS, features_path=features) as dataset:
        return publish_dataset(dataset, slug=slug, **options)[0]


def build_run_csv(labels, schemes=SCHEMES):
    """Return a run file with the columns `schemes` of `labels`, {image_id: {scheme: label}}."""
    rows = [[name, *(row[scheme] for scheme in schemes)] for name, row in labels.items()]
    return "\n".join(map(",".join, [["image_id", *schemes], *rows])).encode()


def corrupt_labels(truth, count, start=0, scheme="2005"):
    """Return `truth` with `count` wrong labels in the flat `scheme`, from index `start`.

    Images that are clutter in `scheme` are skipped.
    """
    image_ids = [image_id for image_id, row in truth.items() if row[scheme].isdigit()][
        start : start + count
    ]
    assert len(image_ids) == count
    return truth | {image_id: truth[image_id] | {scheme: "C"} for image_id in image_ids}


def drain_queues():
    """Run all due jobs in this process."""
    for queue in (Queue.BASELINES, Queue.SCORING, Queue.BACKGROUND):
        drain_queue(queue)


def drain_queues_with_statistics():
    """Run all due jobs, including the statistics jobs that are delayed to batch runs."""
    drain_queues()
    past = dict.fromkeys(("due_at", "created_at"), "2020-01-01T00:00Z")
    Job.objects.filter(kind="statistics", state="queued").update(**past)
    drain_queues()


class UserClient:
    """Test clients for `user`: `browser` has a session, and `api` a token."""

    def __init__(self, user):
        self.user, self.browser = user, Client()
        self.browser.force_login(user)
        self.api = Client(headers={"Authorization": f"Bearer {create_token(user)}"})

    def post(self, path, **body):
        return self.api.post(f"/api/v1{path}", body, content_type="application/json")

    def get(self, path, **query):
        return self.api.get(f"/api/v1{path}", query)

    def post_action(self, slug, action, phase="", **body):
        """Post `action` through the API, assert success, and return its message."""
        response = self.post(f"/challenges/{slug}/{action}?phase={phase}", **body)
        assert response.status_code == 200, response.content
        return response.json()["detail"]

    def post_action_expecting_error(self, slug, action, phase="", **body):
        """Post `action` through the API, assert a client error, and return the response."""
        response = self.post(f"/challenges/{slug}/{action}?phase={phase}", **body)
        assert response.status_code in (403, 404, 409, 422), response.content
        return response

    def upload_file(self, slug, part, kind, name, data):
        url = f"/api/v1/challenges/{slug}/files/{part}/{kind}/{name}"
        return self.api.put(url, data, content_type="application/octet-stream")

    def join_challenge(self, slug):
        return self.post(f"/challenges/{slug}/join", accept_terms=True)

    def submit_run(self, slug, files, **fields):
        return self.api.post(f"/api/v1/challenges/{slug}/runs", build_upload_form(files, **fields))

    def submit_and_score(self, slug, files, **fields):
        """Join the challenge, submit `files`, run the jobs, and return the run's JSON."""
        self.join_challenge(slug)
        response = self.submit_run(slug, files, **fields)
        assert response.status_code == 202, response.content
        drain_queues()
        return self.api.get(f"/api/v1/runs/{response.json()['id']}").json()

    def download_file(self, slug, name, phase=""):
        response = self.browser.get(f"/challenges/{slug}/data/{name}?phase={phase}")
        assert response.status_code == 200
        return response.getvalue()

    def build_constant_run(self, slug, number=1):
        """Return a valid IRMA run that predicts the class `number` in both flat schemes."""
        ids = self.download_file(slug, "test-ids.csv").decode().split()[1:]
        row = {"2005": str(number), "2006": str(number), "2007": "*", "2008": "*"}
        return build_run_csv(dict.fromkeys(ids, row))


def build_upload_form(files, **fields):
    """Return multipart data for `files`: one file's content, or {name: content}."""
    named = files if isinstance(files, dict) else {"run.csv": files}
    return {"file": [SimpleUploadedFile(name, data) for name, data in named.items()], **fields}


def get_leaderboard(slug, **query):
    return Client().get(f"/api/v1/challenges/{slug}/leaderboard", query).json()


class RunFactory:
    """Builds runs with known scores for the shapes example, from the organizer's truth."""

    def __init__(self, organizer, slug):
        self.organizer, self.slug = organizer, slug

    def get_truth_rows(self, phase="validation"):
        content = self.organizer.get(f"/challenges/{self.slug}/truth", phase=phase).getvalue()
        return list(csv.DictReader(content.decode().splitlines()))

    def build_run(self, public=0, private=0, phase="validation"):
        return build_run_with_errors(self.get_truth_rows(phase), public, private)


def build_run_with_errors(truth, public, private):
    """Return a run with `public` and `private` errors in `style`, on those sides of the split."""
    remaining, labels = {"1": public, "0": private}, {}
    for row in truth:
        remaining[row["public"]] -= 1
        wrong_style = "filled" if row["style"] == "outline" else "outline"
        labels[row["image_id"]] = row | (
            {"style": wrong_style} if remaining[row["public"]] >= 0 else {}
        )
    return build_run_csv(labels, ("shape", "style"))


def list_standings(slug, **query):
    """Return (rank, team, total score) for each leaderboard row."""
    return [
        (r["rank"], r["team"], r["scores"]["total"]) for r in get_leaderboard(slug, **query)["rows"]
    ]
