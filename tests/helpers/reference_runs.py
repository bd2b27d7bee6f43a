"""Uploads reference runs through the API."""

from tests.helpers.site import build_upload_form, drain_queues


def post_reference_run(client, slug, files, name, **fields):
    """Send `files` as the reference run `name`, with the further form `fields`."""
    form = build_upload_form(files, name=name, **fields)
    return client.api.post(f"/api/v1/challenges/{slug}/reference-runs", form)


def add_reference_run(client, slug, files, name):
    """Send and score the reference run `name`, and return its id."""
    response = post_reference_run(client, slug, files, name)
    assert response.status_code == 202, response.content
    drain_queues()
    return response.json()["id"]
